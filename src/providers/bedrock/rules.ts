import { partsOfType } from "../../conversation/parts.js";
import { InvalidRequest } from "../InvalidRequest.js";
import type { WireMessage } from "../shared/wireMessages.js";

export function checkToolConfig(config: unknown, messages: WireMessage[]): void {
  if (config) return;
  const index = messages.findIndex(({ parts }) =>
    parts.some(({ type }) => type === "toolCall" || type === "toolResult"),
  );
  if (index < 0) return;
  throw new InvalidRequest(
    `The toolConfig field must be defined when using toolUse and toolResult content blocks, as messages.${index} does.`,
  );
}

export function checkMessages(messages: WireMessage[]): void {
  checkFilled(messages);
  checkToolResults(messages);
}

function checkFilled(messages: WireMessage[]): void {
  for (const [index, { role, parts }] of messages.entries()) {
    const isPrefill = role === "assistant" && index === messages.length - 1;
    if (parts.length > 0 || isPrefill) continue;
    throw new InvalidRequest(`The content field in the Message object at messages.${index} is empty. Add a block.`);
  }
}

/** Unlike Anthropic's own API, Bedrock wants all of a turn's results in one user message. */
function checkToolResults(messages: WireMessage[]): void {
  const waiting = new Set<string>();
  const refuseWaiting = (index: number): void => {
    if (waiting.size === 0) return;
    throw new InvalidRequest(
      `Expected toolResult blocks at messages.${index}.content for the following Ids: ${[...waiting].join(", ")}`,
    );
  };

  for (const [index, { role, parts }] of messages.entries()) {
    if (role === "assistant") for (const { id } of partsOfType(parts, "toolCall")) waiting.add(id);
    if (role !== "user") continue;
    let orphan: string | undefined;
    for (const { callId } of partsOfType(parts, "toolResult")) if (!waiting.delete(callId)) orphan ??= callId;
    refuseWaiting(index);
    if (orphan) {
      throw new InvalidRequest(
        `The number of toolResult blocks at messages.${index}.content exceeds the number of toolUse blocks of ` +
          `previous turn. No call is waiting for this Id: ${orphan}`,
      );
    }
  }
  refuseWaiting(messages.length);
}
