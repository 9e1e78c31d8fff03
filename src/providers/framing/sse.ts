import type { Frame } from "../Codec.js";

export const SSE_CONTENT_TYPE = "text/event-stream; charset=utf-8";

export function dataFrame(value: unknown, delta?: string): Frame {
  return { data: `data: ${JSON.stringify(value)}\n\n`, delta };
}

/** An event that is named after its `type`. */
export function eventFrame(value: { type: string; [key: string]: unknown }, delta?: string): Frame {
  return { data: `event: ${value.type}\ndata: ${JSON.stringify(value)}\n\n`, delta };
}
