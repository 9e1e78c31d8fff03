import { squeeze } from "../../fixtures/scripts/followTurn.js";

interface Change {
  before: string;
  now: string;
  /** What the user said in between. */
  ownLine?: string;
}

/** Whether the text stands there more often than before, the echo of the user's own line aside. */
export function isNewText(text: string, { before, now, ownLine = "" }: Change): boolean {
  const line = squeeze(ownLine).normalize();
  const newEchoes = Math.min(occurrences(line, now) - occurrences(line, before), 1);
  return formsOf(text).some(
    (form) => occurrences(form, now) - occurrences(form, before) > newEchoes * occurrences(form, line),
  );
}

/** As written, and as a page that renders Markdown shows it. */
export function formsOf(text: string): string[] {
  const rendered = text
    .replace(/^ *```.*$/gm, "")
    .replace(/^ *(?:#{1,6}|[-*+>]|\d+\.) +/gm, "")
    .replace(/\[([^\]\n]+)\]\([^)\n]*\)/g, "$1")
    .replace(/(\*{1,3}|`|~~|\b_{1,2})(\S(?:.*?\S)??)\1/g, "$2");
  return [text, rendered].map((form) => squeeze(form).normalize());
}

function occurrences(part: string, text: string): number {
  return part ? text.split(part).length - 1 : 0;
}
