import type { ToolCallPart } from "../../conversation/parts.js";
import { isObject, tryParseJson, type JsonObject } from "../../support/json.js";

/** For formats that send arguments as an object, and so cannot carry cut-off or loose JSON. */
export function argumentsObject(call: ToolCallPart): JsonObject {
  const value = tryParseJson(call.arguments);
  return isObject(value) ? value : {};
}
