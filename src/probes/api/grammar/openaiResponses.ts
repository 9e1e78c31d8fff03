import { objectOrEmpty, objectsOrNone, stringOr } from "../../../providers/shared/fields.js";
import type { JsonObject } from "../../../support/json.js";
import { demand, isFilled, type SseFrame } from "./StreamFrames.js";

interface Item {
  id: unknown;
  type: unknown;
  done: boolean;
  parts: Set<unknown>;
  /** What the deltas add up to, by their kind and part. */
  joined: Map<string, string>;
}

const FINAL = ["response.completed", "response.incomplete"];

/** OpenAI itself leaves the items of its hosted tools open at times. */
const READ_BY_CLIENTS = ["message", "function_call", "reasoning"];

/** The field of each `.done` event that must equal its deltas. */
const TOTALS: Record<string, string> = {
  "response.output_text": "text",
  "response.function_call_arguments": "arguments",
};

export function checkResponsesStream(all: SseFrame[]): void {
  // OpenAI sends no [DONE] here, but its SDKs pass over one.
  const frames = all.at(-1)?.data === "[DONE]" ? all.slice(0, -1) : all;
  const items: Item[] = [];
  const id = objectOrEmpty(frames[0]?.json.response).id;

  for (const [position, frame] of frames.entries()) {
    const { type, sequence_number, response, output_index } = frame.json;
    demand(frame.event === type && isFilled(type), "a frame must have an event line that equals its type", frame);
    demand(type !== "error" && type !== "response.failed", "the stream must hold no error", frame);
    demand((type === "response.created") === (position === 0), "response.created comes first, and once", frame);
    demand(sequence_number === position, "sequence_number counts from 0, with no gap", frame);
    demand(
      FINAL.includes(type) === (position === frames.length - 1),
      "the stream must end with response.completed or response.incomplete",
      frame,
    );
    if (response) demand(isFilled(id) && objectOrEmpty(response).id === id, "the response must keep its id", frame);
    if (type === "response.output_item.added") {
      const item = objectOrEmpty(frame.json.item);
      demand(output_index === items.length, "items are numbered from 0, with no gap", frame);
      demand(
        item.type !== "function_call" || (isFilled(item.call_id) && isFilled(item.name)),
        "a function call must be announced with its call_id and name",
        frame,
      );
      items.push({ id: item.id, type: item.type, done: false, parts: new Set(), joined: new Map() });
    } else if (output_index !== undefined) {
      checkItemEvent(type, frame.json, typeof output_index === "number" ? items[output_index] : undefined, frame);
    }
  }
  const last = frames.at(-1);
  if (last?.json.type !== "response.completed") return;
  demand(
    items.every(({ type, done }) => done || !READ_BY_CLIENTS.includes(stringOr(type))),
    "every message, call and reasoning item must be done before response.completed",
    last,
  );
  demand(
    objectsOrNone(objectOrEmpty(last.json.response).output).length === items.length,
    "the final response must hold every item that was streamed",
    last,
  );
}

function checkItemEvent(type: string, event: JsonObject, item: Item | undefined, frame: SseFrame): void {
  demand(
    item && !item.done,
    "an event must follow its item's output_item.added, and come before its output_item.done",
    frame,
  );
  demand((event.item_id ?? item.id) === item.id, "item_id must be that of the item at output_index", frame);
  if (type === "response.output_item.done") item.done = true;
  if (type === "response.content_part.added") item.parts.add(event.content_index);
  const [, kind = "", phase] = /^(.*)\.(delta|done)$/.exec(type) ?? [];
  const total = TOTALS[kind];
  if (!total) return;
  demand(
    total !== "text" || item.parts.has(event.content_index),
    "a part must be announced before its first delta",
    frame,
  );
  const key = `${kind} ${JSON.stringify(event.content_index)}`;
  const joined = item.joined.get(key);
  if (phase === "delta") {
    demand(typeof event.delta === "string", "a delta must be text", frame);
    item.joined.set(key, (joined ?? "") + event.delta);
  } else {
    demand(joined === undefined || event[total] === joined, `${total} must equal what its deltas add up to`, frame);
  }
}
