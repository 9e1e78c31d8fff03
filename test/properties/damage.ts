import * as fc from "fast-check";

const { PROPERTY_SEED = "1", PROPERTY_EFFORT = "1" } = process.env;

/** The same inputs on every run, unless the two variables ask for other or more. */
export const runs = (count) => ({
  endOnFailure: true,
  seed: Number(PROPERTY_SEED),
  numRuns: count * Number(PROPERTY_EFFORT),
});

const EMPTY = [null, false, 0, "", " ", [], {}, [null], [[]], [{}]];
const NUMBERS = [-1, 0.5, 1, 2 ** 31, 2 ** 53 - 1, 1e308];
const TEXTS = [
  "__proto__",
  "constructor",
  "\ud800",
  "é😀",
  "a\r\nb",
  "\0",
  "%",
  "(",
  "{",
  "${",
  "#",
  "../x",
  "http://[",
];
// String() and template strings throw on the first of these.
const OBJECTS = [{ toString: 1 }, { length: 2 ** 32 }, { type: "constructor" }, { $ref: "#" }];
const awkward = fc.constantFrom(true, ...EMPTY, ...NUMBERS, ...TEXTS, ...OBJECTS, [{ toString: 1 }]);

function placesIn(holder) {
  if (typeof holder !== "object" || holder === null) return [];
  return Object.keys(holder).flatMap((key) => [{ holder, key }, ...placesIn(holder[key])]);
}

const EDITS = {
  replace: ({ holder, key }, value) => (holder[key] = value),
  remove: ({ holder, key }) => (Array.isArray(holder) ? holder.splice(Number(key), 1) : delete holder[key]),
  wrap: ({ holder, key }) => (holder[key] = [holder[key]]),
  graft: ({ holder, key }, _value, other) => (holder[key] = structuredClone(other.holder[other.key])),
  add: ({ holder }, _value, other) =>
    (holder[Array.isArray(holder) ? holder.length : other.key] = structuredClone(other.holder[other.key])),
};

const position = fc.noBias(fc.nat());
const edit = fc.record({
  kind: fc.noBias(fc.constantFrom("replace", "replace", "replace", ...Object.keys(EDITS))),
  at: position,
  from: position,
  value: fc.oneof(
    { weight: 6, arbitrary: fc.noBias(awkward) },
    { weight: 1, arbitrary: fc.jsonValue({ maxDepth: 2 }) },
  ),
});

/** A sound value after one or two edits, at any depth. So few leave it sound enough to get past the first checks. */
export function mutated(sound) {
  return fc.array(edit, { minLength: 1, maxLength: 2 }).map((edits) => {
    const copy = JSON.parse(JSON.stringify(sound));
    for (const { kind, at, from, value } of edits) {
      const places = placesIn(copy);
      if (places.length > 0)
        EDITS[kind](places[at % places.length], structuredClone(value), places[from % places.length]);
    }
    return copy;
  });
}

const SYNTAX = [
  "\n",
  "\r",
  "\t",
  '"',
  "'",
  ": ",
  "- ",
  "? ",
  "[",
  "{",
  "}",
  "&a ",
  "*a",
  "<<: ",
  "!!set ",
  "!!binary ",
];
const noise = fc.oneof(
  fc.uint8Array({ maxLength: 4 }),
  fc.constantFrom(...SYNTAX, "\n---\n", "\n...\n", "\ufeff", ".nan", ".inf").map((text) => Buffer.from(text)),
);

/** Sound bytes with a stretch lost or replaced, or with their end cut off. */
export function torn(sound) {
  const bytes = Buffer.from(sound);
  return fc
    .tuple(fc.noBias(fc.nat(bytes.length)), fc.oneof(fc.nat(20), fc.constantFrom(0, Infinity)), noise)
    .map(([at, lost, added]) => Buffer.concat([bytes.subarray(0, at), added, bytes.subarray(at + lost)]));
}

const BOTTOMLESS = ["[".repeat(10_000) + "]".repeat(10_000), `${'{"a":'.repeat(10_000)}1${"}".repeat(10_000)}`];

/** A text of JSON, with one value replaced by one that nests deeper than the call stack goes. */
export function deepened(text) {
  const values = [...text.matchAll(/(?<=": ?)(?:"(?:[^"\\]|\\.)*"|\d+)/g)];
  return fc
    .tuple(fc.noBias(fc.constantFrom(...values)), fc.constantFrom(...BOTTOMLESS))
    .map(([{ index, 0: value }, deep]) => text.slice(0, index) + deep + text.slice(index + value.length));
}
