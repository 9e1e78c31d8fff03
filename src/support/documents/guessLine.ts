import type { KeyPath } from "../Place.js";

/** For data that code made: the line where the keys are written one after another, if they are. */
export function guessLine(source: string, keys: KeyPath): number | undefined {
  let offset = -1;
  for (const key of keys.filter((each) => typeof each === "string")) {
    const next = [`${key}:`, `${key}":`, `${key}':`]
      .map((form) => source.indexOf(form, offset + 1))
      .filter((index) => index >= 0);
    if (next.length === 0) break;
    offset = Math.min(...next);
  }
  return offset < 0 ? undefined : source.slice(0, offset).split("\n").length;
}
