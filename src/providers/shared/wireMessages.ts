import type { Message } from "../../conversation/ModelRequest.js";
import type { Part } from "../../conversation/parts.js";

/** A message of a format that puts tool results in the user's turn, as it stands in the request. */
export interface WireMessage {
  role: "user" | "assistant" | "system";
  parts: Part[];
  /** How many messages of the request were joined into this one. */
  wireItems?: number;
}

/** The system prompt, then the messages, with each tool result in a `tool` message of its own. */
export function neutralMessages(system: Part[], wire: WireMessage[]): Message[] {
  const messages = wire.flatMap(({ role, parts, wireItems }): Message[] =>
    role === "user" ? userMessages(parts) : [{ role, parts, ...(wireItems !== undefined && { wireItems }) }],
  );
  return system.length > 0 ? [{ role: "system", parts: system }, ...messages] : messages;
}

function userMessages(parts: Part[]): Message[] {
  const results = parts.filter(({ type }) => type === "toolResult");
  if (results.length === 0) return [{ role: "user", parts }];
  const rest = parts.filter(({ type }) => type !== "toolResult");
  const messages = results.map((result): Message => ({ role: "tool", parts: [result] }));
  return rest.length > 0 ? [...messages, { role: "user", parts: rest, withResults: true }] : messages;
}
