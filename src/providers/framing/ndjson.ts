import type { Frame } from "../Codec.js";

export const NDJSON_CONTENT_TYPE = "application/x-ndjson";

export function lineFrame(value: unknown, delta?: string): Frame {
  return { data: `${JSON.stringify(value)}\n`, delta };
}
