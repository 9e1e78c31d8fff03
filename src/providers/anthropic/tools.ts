import type { Tool } from "../../conversation/ModelRequest.js";
import type { JsonObject } from "../../support/json.js";
import * as field from "../shared/fields.js";

/** Those of `tools`, and then what system messages add and withdraw. */
export function offeredTools({ tools, messages }: JsonObject): Tool[] {
  let offered = field.optionalArray(tools, "tools").map((tool, index) => decodeTool(tool, `tools.${index}`));
  const known = [...offered];
  for (const [index, { role, content }] of field.objectsOrNone(messages).entries()) {
    if (role !== "system") continue;
    for (const { type, tool } of field.objectsOrNone(content)) {
      if (type !== "tool_addition" && type !== "tool_removal") continue;
      const { type: kind, name, definition } = field.objectOrEmpty(tool);
      if (kind === "tool_definition") known.push(decodeTool(definition, `messages.${index}.tool.definition`));
      else if (kind !== "tool_reference") continue;
      const changed = definition ? known.at(-1) : known.findLast((each) => each.name === name);
      offered = offered.filter((each) => each.name !== changed?.name);
      if (changed && type === "tool_addition") offered.push(changed);
    }
  }
  return offered;
}

function decodeTool(value: unknown, at: string): Tool {
  const { type, name, description, input_schema } = field.requiredObject(value, at);
  if (typeof type === "string" && type !== "custom") return { name: field.stringOr(name, type), builtIn: true };
  return {
    name: field.requiredString(name, `${at}.custom.name`),
    description: field.stringOr(description),
    parameters: field.requiredObject(input_schema, `${at}.custom.input_schema`),
  };
}
