import type { FrameReader, Framing } from "./FrameReader.js";
import { readJsonArray } from "./readJsonArray.js";
import { readSse } from "./readSse.js";

/** Gemini's framing depends on the request, so the first character that is not blank tells. */
export const readArrayOrSse: Framing = (emit) => {
  const decoder = new TextDecoder();
  const opening: Uint8Array[] = [];
  let reader: FrameReader | undefined;
  return {
    push(bytes) {
      if (reader) return reader.push(bytes);
      opening.push(Buffer.from(bytes));
      const [first] = decoder.decode(bytes, { stream: true }).trimStart();
      if (first === undefined) return;
      reader = (first === "[" ? readJsonArray : readSse)(emit);
      reader.push(Buffer.concat(opening));
    },
    end: () => reader?.end(),
  };
};
