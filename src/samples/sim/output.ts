import { createTwoFilesPatch, FILE_HEADERS_ONLY } from "diff";
import { canonicalJson } from "../../support/json.js";
import type { Reading } from "./Reading.js";

export const OUTPUT_FILE = "replay.output.txt";

const MAX_CHANGED_LINES = 2000;

/** The answer's text, and under it whatever else there is, so that a baseline guards that too. */
export function outputText({ text, reasoning, toolCalls }: Pick<Reading, "text" | "reasoning" | "toolCalls">): string {
  const calls = toolCalls.map((call) => `${call.name} ${canonicalJson(call.arguments)}`).join("\n");
  return [text, reasoning && `--- reasoning ---\n${reasoning}`, calls && `--- tool calls ---\n${calls}`]
    .filter(Boolean)
    .join("\n\n");
}

export function diffOf(names: [before: string, after: string], before: string, after: string): string {
  const options = { context: 2, maxEditLength: MAX_CHANGED_LINES, headerOptions: FILE_HEADERS_ONLY };
  const patch = createTwoFilesPatch(...names, `${before}\n`, `${after}\n`, undefined, undefined, options);
  return patch?.trimEnd() ?? `More than ${MAX_CHANGED_LINES} lines differ.`;
}
