import type { Message, ModelRequest } from "../../conversation/ModelRequest.js";
import type { Call } from "../Codec.js";
import { InvalidRequest } from "../InvalidRequest.js";

export function checkRules(_call: Call, request: ModelRequest): void {
  checkToolResults(request.messages);
}

function checkToolResults(messages: Message[]): void {
  let called = new Set<string>();
  let waiting = new Set<string>();
  const refuseWaiting = (index: number): void => {
    if (waiting.size === 0) return;
    throw new InvalidRequest(
      "An assistant message with 'tool_calls' must be followed by tool messages responding to each 'tool_call_id'. " +
        `The following tool_call_ids did not have response messages: ${[...waiting].join(", ")}`,
      { param: `messages.[${index}].role` },
    );
  };

  for (const [index, { role, wireRole, parts }] of messages.entries()) {
    const [first] = parts;
    if (first?.type === "toolResult" && wireRole !== "function") {
      if (!called.has(first.callId)) throw orphanResult(first.callId, index, called.size > 0);
      waiting.delete(first.callId);
      continue;
    }
    refuseWaiting(index);
    if (role !== "assistant" && called.size === 0) continue;
    called = new Set(parts.flatMap((part) => (part.type === "toolCall" ? [part.id] : [])));
    // The old `function_call` has no id, and needs no answer.
    waiting = new Set([...called].filter((id) => id !== ""));
  }
  refuseWaiting(messages.length - 1);
}

function orphanResult(id: string, index: number, followsCalls: boolean): InvalidRequest {
  const message = followsCalls
    ? `Invalid parameter: 'tool_call_id' of '${id}' not found in 'tool_calls' of previous message.`
    : `Invalid parameter: messages with role 'tool' must be a response to a preceding message with 'tool_calls' ('tool_call_id' is '${id}').`;
  return new InvalidRequest(message, { param: `messages.[${index}].${followsCalls ? "tool_call_id" : "role"}` });
}
