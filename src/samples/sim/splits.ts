import { Seeded } from "../../support/Seeded.js";

/** A way to cut bytes into the pieces that a network might deliver. */
export interface Split {
  name: string;
  cut(bytes: Uint8Array): Iterable<Uint8Array>;
}

/** Of a longer round, only this much at each end goes one byte at a time. */
const SINGLE_BYTES = 32 * 1024;
const MAX_PIECES = 8192;
const LONGEST_PIECES = [7, 100, 1500];

export const WHOLE: Split = { name: "in one piece", cut: (bytes) => [bytes] };

export function splitsFor(seed: string): Split[] {
  const single: Split = {
    name: "one byte at a time",
    cut: (bytes) => pieces(bytes, (at) => (at < SINGLE_BYTES ? 1 : Math.max(1, bytes.length - SINGLE_BYTES - at))),
  };
  return [single, ...LONGEST_PIECES.map((longest, index) => seeded(seed, longest, index + 1))];
}

function seeded(seed: string, longest: number, number: number): Split {
  return {
    name: `in seeded split ${number}`,
    cut(bytes) {
      const chance = new Seeded(`${number}:${seed}`);
      const limit = Math.max(longest, (2 * bytes.length) / MAX_PIECES);
      return pieces(bytes, () => 1 + Math.floor(chance.random() * limit));
    },
  };
}

function* pieces(bytes: Uint8Array, lengthAt: (offset: number) => number): Iterable<Uint8Array> {
  for (let offset = 0; offset < bytes.length;) yield bytes.subarray(offset, (offset += lengthAt(offset)));
}
