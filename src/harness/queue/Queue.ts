import type { CaseResult, Cell, Diagnosis } from "../../results/CaseResult.js";
import type { Emit } from "../../results/RunEvent.js";

/** A job names a cell and carries no command: a worker finds the rest in its own copy of the project. */
export interface Job extends Cell {
  timeoutMs: number;
  /** The app stays on its real upstream. */
  live?: boolean;
  retries?: number;
  /** The app's, where it was asked for. */
  port?: number;
}

/** Gets jobs to workers, and their events back. It resolves when every job is done, or soon after the signal. */
export type Queue = (jobs: Job[], emit: Emit, cancel: AbortSignal) => Promise<void>;

export interface Worker {
  /** Resolves once the job's result has been emitted, or the worker has been closed. */
  run(job: Job): Promise<void>;
  /** Drops the job in hand, and resolves when nothing that the worker started is left. */
  close(): Promise<void>;
}

export function finishedCase(
  job: Job,
  worker: string,
  durationMs: number,
  diagnosis: Diagnosis | undefined,
): CaseResult {
  const { id, integration, demo, traceId } = job;
  const status = diagnosis ? "failed" : "passed";
  return {
    id,
    integration,
    demo,
    traceId,
    status,
    passed: !diagnosis,
    worker,
    durationMs: Math.round(durationMs),
    diagnosis: diagnosis ?? null,
  };
}
