import { readdirSync, readFileSync, rmSync, statSync } from "node:fs";
import path from "node:path";
import { isObject, tryParseJson } from "../support/json.js";
import { isRunId } from "./RunFolder.js";

/** Deletes all but the newest `keep` finished runs, and names those that it deleted. With 0 it keeps all. */
export function pruneRuns(out: string, keep: number, current: string): string[] {
  if (keep === 0) return [];
  const older = readdirSync(out, { withFileTypes: true })
    .filter((entry) => entry.isDirectory() && entry.name !== current)
    .flatMap(({ name }) => finishedRun(out, name) ?? [])
    .toSorted((a, b) => b.finishedAt - a.finishedAt)
    .slice(keep - 1);
  for (const { name } of older) rmSync(path.join(out, name), { recursive: true, force: true });
  return older.map(({ name }) => name);
}

/** A run is ours and finished only if it has a summary that names it. A renamed copy is therefore safe. */
function finishedRun(out: string, name: string): { name: string; finishedAt: number } | undefined {
  const file = path.join(out, name, "summary.json");
  try {
    const summary = isRunId(name) ? tryParseJson(readFileSync(file, "utf8")) : undefined;
    return isObject(summary) && summary.runId === name ? { name, finishedAt: statSync(file).mtimeMs } : undefined;
  } catch {
    return undefined;
  }
}
