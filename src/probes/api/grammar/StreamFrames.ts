import { isUtf8 } from "node:buffer";
import { createParser } from "eventsource-parser";
import { isObject, tryParseJson, tryStringify, type JsonObject } from "../../../support/json.js";

const QUOTED = 300;

export interface SseFrame {
  number: number;
  event: string | undefined;
  data: string;
  /** Empty where the data is no JSON object. */
  json: JsonObject;
}

/** The first place at which a stream breaks its grammar. */
export class GrammarFault extends Error {
  constructor(rule: string, frame?: SseFrame) {
    const data = frame && (frame.data.length > QUOTED ? `${frame.data.slice(0, QUOTED)}…` : frame.data);
    super(frame ? `${rule}\nframe ${frame.number}: ${frame.event ? `event: ${frame.event} ` : ""}data: ${data}` : rule);
  }
}

/** Throws a GrammarFault that quotes the frame, unless the rule holds. */
export function demand(holds: unknown, rule: string, frame?: SseFrame): asserts holds {
  if (!holds) throw new GrammarFault(rule, frame);
}

/** The frames of an SSE body, with what holds for every protocol already checked. */
export function framesOf(bytes: Buffer): SseFrame[] {
  demand(isUtf8(bytes), "the stream must be UTF-8");
  const text = bytes.toString();
  const frames: SseFrame[] = [];
  createParser({
    onEvent({ event, data }) {
      const json = tryParseJson(data);
      frames.push({ number: frames.length + 1, event, data, json: isObject(json) ? json : {} });
      demand(isObject(json) || data === "[DONE]", "a frame's data must be a JSON object", frames.at(-1));
      const written = tryStringify(json ?? "");
      demand(written !== undefined, "a frame must not nest thousands of levels deep", frames.at(-1));
      demand(!/(?<!\\)\\ud[89a-f]/i.test(written), "a frame must not hold half of a character", frames.at(-1));
    },
    onError(error) {
      throw new GrammarFault(`every line must be an SSE field: ${error.message}`);
    },
  }).feed(text);
  demand(frames.length > 0, `the stream has no frame: ${JSON.stringify(text.slice(0, QUOTED))}`);
  demand(
    /(?:\r?\n){2}\s*$/.test(text),
    `the last frame must end with an empty line, or clients drop it: …${JSON.stringify(text.slice(-60))}`,
  );
  return frames;
}

export function isFilled(value: unknown): value is string {
  return typeof value === "string" && value !== "";
}
