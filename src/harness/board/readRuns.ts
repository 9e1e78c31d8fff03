import path from "node:path";
import { namesIn } from "../../results/CaseEvidence.js";
import { isRunId } from "../../results/RunFolder.js";
import { readProgress, type CellProgress } from "../../results/RunProgress.js";

export interface RunOnDisk {
  runId: string;
  folder: string;
  phase: "under-way" | "killed" | "over";
  /** By case id, for a run that is under way. */
  cells: Record<string, CellProgress>;
}

/** Oldest first. */
export function readRuns(out: string): RunOnDisk[] {
  return namesIn(out)
    .filter(isRunId)
    .map((runId) => {
      const folder = path.resolve(out, runId);
      const progress = readProgress(folder);
      if (progress?.alive) return { runId, folder, phase: "under-way", cells: progress.cells };
      return { runId, folder, phase: progress ? "killed" : "over", cells: {} };
    });
}
