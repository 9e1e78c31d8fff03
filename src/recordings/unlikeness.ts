import { distance } from "fastest-levenshtein";
import { commonStart } from "../support/wording.js";
import type { Difference } from "./compare.js";

const MAX_COMPARED = 2000;

/** From 0 for a tiny edit of a text, to 1 for another value altogether. */
export function unlikeness({ recorded, actual }: Difference): number {
  if (typeof recorded !== "string" || typeof actual !== "string") return 1;
  const start = commonStart(recorded, actual);
  const edits = distance(recorded.slice(start, start + MAX_COMPARED), actual.slice(start, start + MAX_COMPARED));
  return edits / Math.min(Math.max(recorded.length, actual.length), start + MAX_COMPARED);
}
