import { squeeze } from "../../fixtures/scripts/followTurn.js";
import { renderedText } from "./renderedText.js";

export interface Change {
  before: string;
  now: string;
  /** What the user said in between. */
  ownLine?: string;
}

export function isNewText(text: string, change: Change): boolean {
  return timesNew(text, change) > 0;
}

/** How much more often the text stands there than before, the echo of the user's own line aside. */
export function timesNew(text: string, { before, now, ownLine = "" }: Change): number {
  const line = squeeze(ownLine).normalize();
  const newEchoes = Math.min(occurrences([line], now) - occurrences([line], before), 1);
  return Math.max(
    ...formsOf(text).map(
      (form) => occurrences(form, now) - occurrences(form, before) - newEchoes * occurrences(form, line),
    ),
  );
}

/** Whether the text stands there at all. */
export function holdsText(text: string, page: string): boolean {
  return formsOf(text).some((form) => occurrences(form, page) > 0);
}

/** As written, and as a page that renders Markdown shows it. */
function formsOf(text: string): string[][] {
  return [[text], renderedText(text)].map((pieces) => pieces.map((piece) => squeeze(piece).normalize()));
}

/** How often the pieces stand in the text, one after the other. */
function occurrences(pieces: string[], text: string): number {
  if (pieces.every((piece) => piece === "")) return 0;
  for (let found = 0, from = 0; ; found++) {
    for (const piece of pieces) {
      const at = text.indexOf(piece, from);
      if (at < 0) return found;
      from = at + piece.length;
    }
  }
}
