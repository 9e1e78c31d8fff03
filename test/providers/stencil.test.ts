import * as fc from "fast-check";
import { expect, test } from "vitest";
import { dataFrame } from "../../src/providers/framing/sse.js";
import { stencil } from "../../src/providers/framing/stencil.js";

const text = fc.oneof(fc.string({ unit: "binary" }), fc.constantFrom("a", "b", '"a"', "\\", "\ud83d"));

test("a stencil gives the frames that encoding each one gives, the first time and again", () => {
  const property = fc.property(fc.array(text), text, text, (pieces, first, second) => {
    for (const model of [first, second]) {
      const frameOf = (piece) => dataFrame({ model, delta: { content: piece }, after: model }, piece);
      expect(stencil(pieces, frameOf)).toEqual(pieces.map(frameOf));
    }
  });
  fc.assert(property, { seed: 3, numRuns: 200 });
});
