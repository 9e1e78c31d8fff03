import { distance } from "fastest-levenshtein";
import { listOf } from "./wording.js";

/** Whether one name could be a slip for the other: another case or separator, two swapped letters, or a few wrong. */
export function isSlipFor(name: string, meant: string): boolean {
  const [a = "", b = ""] = [name, meant].map((each) => each.toLowerCase().replaceAll(/[-_ ]/g, ""));
  const isSwap = a.split("").toSorted().join("") === b.split("").toSorted().join("");
  return distance(a, b) <= (isSwap || b.length >= 8 ? 2 : b.length >= 4 ? 1 : 0);
}

/** The way out of a wrong name: the likely spelling, if there is one, and every valid choice. */
export function suggest(wrong: string, choices: string[], noun: string): string {
  const [nearest] = choices
    .map((choice) => ({ choice, edits: distance(wrong.toLowerCase(), choice.toLowerCase()) }))
    .filter(({ choice, edits }) => edits <= Math.max(1, Math.floor(choice.length / 3)))
    .toSorted((a, b) => a.edits - b.edits);
  return `${nearest ? `Did you mean "${nearest.choice}"? ` : ""}Valid ${noun}: ${listOf(choices)}.`;
}
