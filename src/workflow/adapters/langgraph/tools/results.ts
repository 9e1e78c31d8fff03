import { isObject } from "../../../../support/json.js";
import type { StandardSchema } from "../../../tools/StandardSchema.js";
import { langchainMessages, langgraph } from "../peers.js";

/** The result of a call that stopped to ask. A replay raises the interrupt again. */
export interface Interruption {
  $interrupt: unknown;
}

export function isInterruption(value: unknown): value is Interruption {
  return isObject(value) && "$interrupt" in value;
}

export function allowingInterruption({ "~standard": standard }: StandardSchema): StandardSchema {
  return {
    "~standard": { ...standard, validate: (value) => (isInterruption(value) ? { value } : standard.validate(value)) },
  };
}

/** Commands and messages as plain data, which a recording can hold. Any other result is left as it is. */
export function pack(result: unknown): unknown {
  return langgraph.isCommand(result) || langchainMessages.BaseMessage.isInstance(result) ? packDeep(result) : result;
}

export function unpack(data: unknown): unknown {
  return isObject(data) && ("$command" in data || "$message" in data) ? unpackDeep(data) : data;
}

function packDeep(value: unknown): unknown {
  if (langgraph.isCommand(value))
    return { $command: packDeep({ update: value.update, goto: value.goto, graph: value.graph }) };
  if (value instanceof langgraph.Send) return { $send: value.node, args: packDeep(value.args) };
  if (langchainMessages.BaseMessage.isInstance(value)) return { $message: value.toDict() };
  return mapChildren(value, packDeep);
}

function unpackDeep(value: unknown): unknown {
  if (!isObject(value)) return mapChildren(value, unpackDeep);
  if (typeof value.$send === "string") return new langgraph.Send(value.$send, unpackDeep(value.args));
  // oxlint-disable typescript/no-unsafe-type-assertion -- packDeep wrote both
  if ("$command" in value) return new langgraph.Command(unpackDeep(value.$command) as never);
  if ("$message" in value) return langchainMessages.mapStoredMessageToChatMessage(value.$message as never);
  // oxlint-enable typescript/no-unsafe-type-assertion
  return mapChildren(value, unpackDeep);
}

function mapChildren(value: unknown, change: (child: unknown) => unknown): unknown {
  if (Array.isArray(value)) return value.map(change);
  if (!isObject(value) || Object.getPrototypeOf(value) !== Object.prototype) return value;
  return Object.fromEntries(Object.entries(value).map(([key, child]) => [key, change(child)]));
}
