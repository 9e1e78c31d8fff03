import path from "node:path";
import { shownPath } from "../../support/Place.js";
import { readText } from "../../support/readText.js";
import { messageOf } from "../../support/UserError.js";
import { diffOf, OUTPUT_FILE } from "./output.js";
import type { Problem } from "./Report.js";

export async function baselineProblems(root: string, id: string, output: string): Promise<Problem[]> {
  const file = path.join(root, id, OUTPUT_FILE);
  let baseline: string;
  try {
    baseline = asSaved(await readText(file));
  } catch (error) {
    const message = `No baseline. ${messageOf(error)} --baseline-root takes one run's folder, or a copy of it.`;
    return [{ code: "baseline-missing", message }];
  }
  const replayed = asSaved(output);
  // Editors add a last line end.
  if (baseline === replayed || baseline === `${replayed}\n`) return [];
  const message = `The output differs from ${shownPath(file)}. If the change is meant, copy this run's ${OUTPUT_FILE} over it.`;
  return [{ code: "baseline-differs", message, diff: diffOf(["baseline", "replay"], baseline, replayed) }];
}

/** Without what a trip through a UTF-8 file and git may change. */
function asSaved(text: string): string {
  return text
    .toWellFormed()
    .replace(/^\uFEFF/, "")
    .replace(/\r+\n/g, "\n");
}
