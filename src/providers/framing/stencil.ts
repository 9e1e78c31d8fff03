import { commonStart } from "../../support/wording.js";
import type { Frame } from "../Codec.js";

/** A reply's pieces are the same list each time that it is served. */
const encodings = new WeakMap<readonly string[], string[]>();

/**
 * A frame for each piece, where frames differ in nothing else: what stands around the piece is encoded once.
 * `frameOf` must put the piece in the frame once, as a JSON string.
 */
export function stencil(pieces: readonly string[], frameOf: (piece: string) => Frame): Frame[] {
  // Two samples show where the piece stands. A marker could also be in the rest, which the client chooses.
  const sample = String(frameOf("a").data);
  const at = commonStart(sample, String(frameOf("b").data));
  const before = sample.slice(0, at - '"'.length);
  const after = sample.slice(at + 'a"'.length);
  let encoded = encodings.get(pieces);
  if (!encoded) encodings.set(pieces, (encoded = pieces.map((piece) => JSON.stringify(piece))));
  return encoded.map((json, index) => ({ data: before + json + after, delta: pieces[index] }));
}
