import { objectOrEmpty, stringOr } from "../../../providers/shared/fields.js";
import { demand, isFilled, type SseFrame } from "./StreamFrames.js";

/** The blocks that each kind of delta may go to. Kinds that are not listed may go to any. */
const BLOCKS = new Map<unknown, RegExp>([
  ["text_delta", /^text$/],
  ["citations_delta", /^text$/],
  ["thinking_delta", /^thinking$/],
  ["signature_delta", /^thinking$/],
  ["input_json_delta", /tool_use$/],
]);

export function checkAnthropicStream(frames: SseFrame[]): void {
  const callIds = new Set<unknown>();
  let open: string | undefined;
  let blocks = 0;
  let stopped = false;

  for (const frame of frames) {
    const { type, index, message, content_block, delta, usage } = frame.json;
    demand(
      frame.event === type && isFilled(type),
      "a frame must have an event line that equals its type, or the SDK skips it",
      frame,
    );
    demand(type !== "error", "the stream must hold no error", frame);
    demand((type === "message_start") === (frame.number === 1), "message_start comes first, and once", frame);
    demand((type === "message_stop") === (frame === frames.at(-1)), "the stream must end with message_stop", frame);
    if (type === "message_start") {
      const { id, role, content, usage: opening } = objectOrEmpty(message);
      demand(
        isFilled(id) && role === "assistant" && Array.isArray(content),
        "message_start must have an id, a role and a content list",
        frame,
      );
      demand(
        typeof objectOrEmpty(opening).input_tokens === "number",
        "message_start must have usage.input_tokens",
        frame,
      );
    } else if (type === "content_block_start") {
      const block = objectOrEmpty(content_block);
      demand(
        open === undefined && !stopped,
        "a block must stop before the next starts, and none starts after message_delta",
        frame,
      );
      demand(index === blocks++, "blocks are numbered from 0, with no gap", frame);
      demand(
        block.type !== "tool_use" || (isFilled(block.id) && isFilled(block.name) && !callIds.has(block.id)),
        "a tool_use block must start with its name and an id of its own",
        frame,
      );
      callIds.add(block.id);
      open = stringOr(block.type, "typeless");
    } else if (type === "content_block_delta" || type === "content_block_stop") {
      demand(open !== undefined && index === blocks - 1, "this index is not that of the open block", frame);
      demand(
        BLOCKS.get(objectOrEmpty(delta).type)?.test(open) ?? true,
        `this delta does not belong in a ${open} block`,
        frame,
      );
      if (type === "content_block_stop") open = undefined;
    } else if (type === "message_delta") {
      demand(open === undefined, "every block must stop before message_delta", frame);
      demand(isFilled(objectOrEmpty(delta).stop_reason), "message_delta must have a stop_reason", frame);
      demand(
        typeof objectOrEmpty(usage).output_tokens === "number",
        "message_delta must have usage.output_tokens",
        frame,
      );
      stopped = true;
    }
  }
  demand(stopped, "message_delta must come before message_stop", frames.at(-1));
}
