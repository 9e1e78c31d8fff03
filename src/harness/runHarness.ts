import { skippedCase } from "../results/CaseResult.js";
import type { Emit } from "../results/RunEvent.js";
import { newRunId, RunFolder } from "../results/RunFolder.js";
import { SummaryBuilder, type Summary } from "../results/Summary.js";
import { loadProject, type Project } from "./config/Project.js";
import { findConfig } from "./config/readConfig.js";
import { plan, type Selection } from "./plan.js";
import { preflight } from "./preflight.js";
import { projectRedactor } from "./projectRedactor.js";
import { ForkedWorker } from "./queue/ForkedWorker.js";
import { localQueue } from "./queue/localQueue.js";
import type { Queue } from "./queue/Queue.js";

export interface HarnessOptions extends Selection {
  config?: string;
  out: string;
  direct: boolean;
  preflight: boolean;
  workers: number;
  timeoutMs: number;
}

/** config → plan → queue → events. The events go to the run's folder, into the summary, and to `onEvent`. */
export async function runHarness(
  options: HarnessOptions,
  onEvent: Emit,
  interrupt: AbortSignal,
): Promise<{ summary: Summary; folder: RunFolder }> {
  const began = new Date();
  const project = await loadProject(findConfig(options.config));
  const { cells, declared } = plan(project, options);
  const runId = newRunId(began);
  const folder = new RunFolder(options.out, runId);
  const builder = new SummaryBuilder();

  // A listener that fails, as on a full disk, ends the run in good order.
  const broken = new AbortController();
  const cancel = AbortSignal.any([interrupt, broken.signal]);
  const emit: Emit = (event) => {
    try {
      builder.add(event);
      folder.add(event);
      onEvent(event);
    } catch (error) {
      broken.abort(error);
    }
  };

  emit({
    type: "run-started",
    plan: { runId, startedAt: began.toISOString(), cells, declared, reference: project.reference },
  });
  if (!options.preflight || (await preflight(project, emit, cancel))) {
    for (const cell of cells)
      if (cell.skip) emit({ type: "case-finished", result: skippedCase(cell, cell.skip), files: {} });
    const jobs = cells.flatMap((cell) => (cell.skip ? [] : { ...cell, timeoutMs: options.timeoutMs }));
    await (
      await queueFor(project, options)
    )(jobs, emit, cancel);
  }
  emit({ type: "run-finished", durationMs: Date.now() - began.getTime(), interrupted: interrupt.aborted });
  broken.signal.throwIfAborted();
  return { summary: builder.summary(), folder };
}

async function queueFor(project: Project, { direct, workers }: HarnessOptions): Promise<Queue> {
  if (!direct) return localQueue(workers, (emit) => new ForkedWorker(project.file, projectRedactor(project), emit));
  const { CellWorker } = await import("./CellWorker.js");
  return localQueue(workers, (emit) => new CellWorker(project, "direct", emit));
}
