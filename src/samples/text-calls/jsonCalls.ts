import { objectOrEmpty } from "../../providers/shared/fields.js";
import { textIn } from "../../providers/shared/lenient.js";
import type { ParsedCall } from "../../providers/StreamParser.js";
import { isObject, tryParseJson } from "../../support/json.js";
import { readLooseJson } from "./looseJson.js";

/** The calls in one call, a list of them or a `tool_calls` wrapper. None, unless every one has a name. */
export function jsonCalls(value: unknown): ParsedCall[] {
  const calls = [objectOrEmpty(value).tool_calls ?? value].flat().map((item) => {
    const outer = objectOrEmpty(item);
    const call = isObject(outer.function) ? outer.function : outer;
    const given = call.arguments ?? call.input ?? call.parameters ?? call.args;
    return { name: textIn(call.name ?? call.tool_name ?? call.tool), arguments: argumentsText(given) };
  });
  return calls.every(({ name }) => name) ? calls : [];
}

/** Arguments come as an object, or as JSON text. */
export function argumentsText(given: unknown): string {
  if (typeof given !== "string") return JSON.stringify(given ?? {});
  const { value } = readLooseJson(given);
  return isObject(value) ? JSON.stringify(value) : JSON.stringify(tryParseJson(given) ?? (given.trim() ? given : {}));
}
