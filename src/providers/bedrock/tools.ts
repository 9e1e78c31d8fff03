import type { ModelRequest, Tool, ToolChoice } from "../../conversation/ModelRequest.js";
import { isObject, type JsonObject } from "../../support/json.js";
import { InvalidRequest } from "../InvalidRequest.js";
import * as field from "../shared/fields.js";
import { requiredToolName } from "./names.js";

export function decodeToolConfig(config: unknown): Pick<ModelRequest, "tools" | "toolChoice"> {
  if (config === undefined || config === null) return { tools: [] };
  const { tools, toolChoice } = field.requiredObject(config, "toolConfig");
  return {
    tools: field.filledArray(tools, "toolConfig.tools").flatMap(decodeTool),
    toolChoice: decodeToolChoice(field.objectOrEmpty(toolChoice)),
  };
}

/** The list also holds entries that are no tools, such as cache points. */
function decodeTool(value: unknown, index: number): Tool[] {
  const at = `toolConfig.tools.${index}`;
  const { toolSpec, systemTool } = field.requiredObject(value, at);
  if (isObject(systemTool)) return [{ name: field.stringOr(systemTool.name), builtIn: true }];
  return toolSpec ? [decodeToolSpec(toolSpec, `${at}.toolSpec`)] : [];
}

function decodeToolSpec(value: unknown, at: string): Tool {
  const { name, description, inputSchema } = field.requiredObject(value, at);
  if (description === "") {
    throw new InvalidRequest(
      `Value '' at '${at}.description' failed to satisfy constraint: it must not be empty. Fill it in or leave it out.`,
    );
  }
  const { json } = field.requiredObject(inputSchema, `${at}.inputSchema`);
  const parameters = field.requiredObject(json, `${at}.inputSchema.json`);
  if (typeof parameters.type === "string" && parameters.type !== "object") {
    throw new InvalidRequest(`The value at ${at}.inputSchema.json.type must be object, not ${parameters.type}.`);
  }
  return { name: requiredToolName(name, `${at}.name`), description: field.stringOr(description), parameters };
}

function decodeToolChoice({ auto, any, tool }: JsonObject): ToolChoice | undefined {
  if (isObject(tool)) {
    return { mode: "required", names: [requiredToolName(tool.name, "toolConfig.toolChoice.tool.name")] };
  }
  if (any) return { mode: "required" };
  return auto ? { mode: "auto" } : undefined;
}
