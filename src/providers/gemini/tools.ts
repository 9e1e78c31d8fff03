import type { Tool, ToolChoice } from "../../conversation/ModelRequest.js";
import { InvalidRequest } from "../InvalidRequest.js";
import { requiredString, stringOr, stringsOrNone } from "../shared/fields.js";
import { enumValue, fieldsOf, repeated } from "./protoJson.js";
import { toJsonSchema } from "./schema.js";

const MODES = ["auto", "any", "none", "validated"] as const;

export function decodeTools(value: unknown): Tool[] {
  return repeated(value).flatMap((tool, index) => {
    const { functionDeclarations, ...builtIns } = fieldsOf(tool, `tools[${index}]`);
    return [
      ...repeated(functionDeclarations).map((declaration, position) =>
        decodeFunction(declaration, `tools[${index}].functionDeclarations[${position}]`),
      ),
      ...Object.keys(builtIns).map((name) => ({ name, builtIn: true })),
    ];
  });
}

function decodeFunction(value: unknown, at: string): Tool {
  const fields = fieldsOf(value, at);
  const name = requiredString(fields.name, `${at}.name`);
  if (!/^[\w.:-]+$/.test(name)) {
    throw new InvalidRequest(
      `${at}.name: Invalid function name '${name}'. Use only a-z, A-Z, 0-9, underscores, dots, colons and dashes.`,
    );
  }
  const parameters = fields.parametersJsonSchema ?? toJsonSchema(fields.parameters);
  return { name, description: stringOr(fields.description), parameters };
}

export function decodeToolChoice(value: unknown): ToolChoice | undefined {
  const config = fieldsOf(fieldsOf(value, "toolConfig").functionCallingConfig, "toolConfig.functionCallingConfig");
  const mode = enumValue(config.mode, MODES);
  if (mode === undefined) return undefined;
  if (mode === "auto" || mode === "none") return { mode };
  const names = stringsOrNone(config.allowedFunctionNames);
  return { mode: mode === "any" ? "required" : "auto", names: names.length > 0 ? names : undefined };
}
