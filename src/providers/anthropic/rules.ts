import type { ModelRequest } from "../../conversation/ModelRequest.js";
import { partsOfType } from "../../conversation/parts.js";
import type { Call } from "../Codec.js";
import { InvalidRequest } from "../InvalidRequest.js";
import type { WireMessage } from "./decode.js";

/** Neighbouring messages of one role, which the provider reads as one. `index` is that of the first. */
export interface MergedMessage extends WireMessage {
  index: number;
}

export function checkRules(_call: Call, _request: ModelRequest, wire: WireMessage[]): void {
  checkToolResults(merge(wire));
}

function merge(wire: WireMessage[]): MergedMessage[] {
  const merged: MergedMessage[] = [];
  for (const [index, { role, parts }] of wire.entries()) {
    const last = merged.at(-1);
    if (last?.role === role) for (const part of parts) last.parts.push(part);
    else if (role !== "system") merged.push({ role, parts: [...parts], index });
  }
  return merged;
}

function checkToolResults(messages: MergedMessage[]): void {
  for (const [position, { parts, index }] of messages.entries()) {
    const called = new Set(partsOfType(messages[position - 1]?.parts ?? [], "toolCall").map(({ id }) => id));
    const orphan = partsOfType(parts, "toolResult").find(({ callId }) => !called.has(callId));
    if (orphan) {
      throw new InvalidRequest(
        `messages.${index}: unexpected \`tool_use_id\` found in \`tool_result\` blocks: ${orphan.callId}. ` +
          "Each `tool_result` block must have a corresponding `tool_use` block in the previous message.",
      );
    }
    const answered = new Set(
      partsOfType(messages[position + 1]?.parts ?? [], "toolResult").map(({ callId }) => callId),
    );
    const waiting = partsOfType(parts, "toolCall").filter(({ id }) => !answered.has(id));
    if (waiting.length > 0) {
      throw new InvalidRequest(
        `messages.${index}: \`tool_use\` ids were found without \`tool_result\` blocks immediately after: ` +
          `${waiting.map(({ id }) => id).join(", ")}. ` +
          "Each `tool_use` block must have a corresponding `tool_result` block in the next message.",
      );
    }
  }
}
