import type { Message } from "../../conversation/ModelRequest.js";
import type { Part } from "../../conversation/parts.js";

/** For formats that put tool results in a user message: a `tool` message for each result, then the rest. */
export function userMessages(parts: Part[]): Message[] {
  const results = parts.filter(({ type }) => type === "toolResult");
  if (results.length === 0) return [{ role: "user", parts }];
  const rest = parts.filter(({ type }) => type !== "toolResult");
  const messages = results.map((result): Message => ({ role: "tool", parts: [result] }));
  return rest.length > 0 ? [...messages, { role: "user", parts: rest, withResults: true }] : messages;
}
