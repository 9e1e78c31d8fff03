import * as fc from "fast-check";
import { expect, test } from "vitest";
import { dataFrame } from "../../src/providers/framing/sse.js";
import { asciiOfRuns, stencil } from "../../src/providers/framing/stencil.js";

const text = fc.oneof(fc.string({ unit: "binary" }), fc.constantFrom("a", "b", '"a"', "\\", "\ud83d"));

test("a stencil gives the frames that encoding each one gives, the first time and again", () => {
  const property = fc.property(fc.array(text), text, text, (pieces, first, second) => {
    for (const model of [first, second]) {
      const frameOf = (piece) => dataFrame({ model, delta: { content: piece }, after: model }, piece);
      expect(stencil(pieces, frameOf).map(({ data, delta }) => ({ data, delta }))).toEqual(pieces.map(frameOf));
    }
  });
  fc.assert(property, { seed: 3, numRuns: 200 });
});

test("runs are joined to the text of their frames, whole, cut or out of order, and only if that is ASCII", () => {
  const pieces = fc.array(fc.oneof({ weight: 20, arbitrary: fc.string() }, text), { minLength: 1 });
  const edit = fc.constantFrom(
    (frames) => frames,
    (frames) => frames.toSpliced(2, 1),
    (frames) => frames.toReversed(),
  );
  const property = fc.property(pieces, pieces, fc.oneof(fc.string(), text), edit, (first, second, model, edited) => {
    const frameOf = (piece) => dataFrame({ model, content: piece });
    const frames = edited([dataFrame({ model }), ...stencil(first, frameOf), ...stencil(second, frameOf)]);
    const whole = frames.map(({ data }) => data).join("");
    expect(asciiOfRuns(frames)).toBe(/^\p{ASCII}*$/u.test(whole) ? whole : undefined);
  });
  fc.assert(property, { seed: 4, numRuns: 300 });
});
