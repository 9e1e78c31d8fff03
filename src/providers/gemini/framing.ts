import type { Frame, ReplyStream } from "../Codec.js";
import { errorBody } from "./error.js";

export interface Chunk {
  value: unknown;
  delta?: string;
}

export function sseStream(chunks: Chunk[]): ReplyStream {
  const frame = ({ value, delta }: Chunk): Frame => ({ data: `data: ${JSON.stringify(value)}\r\n\r\n`, delta });
  return {
    contentType: "text/event-stream",
    frames: chunks.map(frame),
    fail: (failure) => [frame({ value: errorBody(failure) })],
  };
}

/** One JSON array, sent an element at a time. An error is its last element. */
export function arrayStream(chunks: Chunk[]): ReplyStream {
  const frame = ({ value, delta }: Chunk, index: number, last: boolean): Frame => ({
    data: `${index === 0 ? "[" : ",\r\n"}${JSON.stringify(value, null, 2)}\n${last ? "]" : ""}`,
    delta,
  });
  return {
    contentType: "application/json; charset=UTF-8",
    frames: chunks.map((chunk, index) => frame(chunk, index, index === chunks.length - 1)),
    fail: (failure, sent) => (sent < chunks.length ? [frame({ value: errorBody(failure) }, sent, true)] : []),
  };
}
