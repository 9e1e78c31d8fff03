import { explained, type Detail } from "../support/wording.js";

/** One demo on one integration. */
export interface Cell {
  /** Also the name of the case's folder. */
  id: string;
  integration: string;
  demo: string;
  traceId: string;
}

export type DiagnosisCode =
  | "no-fixture"
  | "refused-request"
  | "impossible-reply"
  | "tool-id-rewritten"
  | "model-not-called"
  | "no-tool-loop"
  | "step-not-played"
  | "wrong-branch"
  | "did-not-wait"
  | "tool-ran-twice"
  | "line-sent-twice"
  | "driver-error"
  | "reply-not-shown"
  | "reply-shown-twice"
  | "demo-threw"
  | "check-failed"
  | "app-error"
  | "app-exited"
  | "app-not-ready"
  | "service-failed"
  | "probe-blind"
  | "control-blocked"
  | "build-failed"
  | "timeout"
  | "worker-died"
  | "worker-refused"
  | "not-run";

/** Why a cell is not green. The message is a headline over rows of evidence, and ends with the next step. */
export interface Diagnosis {
  code: DiagnosisCode;
  message: string;
}

export function diagnosis(code: DiagnosisCode, headline: string, details: Detail[] = []): Diagnosis {
  return { code, message: explained(headline, details) };
}

export type Status = "passed" | "failed" | "skipped";

/** A side is null where it has nothing. */
export interface FieldDifference {
  field: string;
  reference: string | null;
  actual: string | null;
}

export interface RequestDifference {
  /** Its place in both journals, from 1. */
  request: number;
  fields: FieldDifference[];
}

export interface CaseResult extends Cell {
  status: Status;
  passed: boolean;
  /** `worker-<pid>`, with `@<host>` on a shared queue, or `direct`. Null for a case that no worker ran. */
  worker: string | null;
  durationMs: number;
  diagnosis: Diagnosis | null;
  /** How many requests were sent again. */
  retries?: number;
  /** It has had the other colour with nothing changed. This and the next two are known once the run is over. */
  flaky?: boolean;
  /** The result that makes it flaky. */
  contradicts?: { runId: string; colour: "green" | "red" };
  /** For a red cell whose demo the reference passed. The difference is null when both sent the same requests. */
  comparison?: { reference: string; difference: RequestDifference | null };
}

export function skippedCase(cell: Cell, reason: string): CaseResult {
  const { id, integration, demo, traceId } = cell;
  return {
    id,
    integration,
    demo,
    traceId,
    status: "skipped",
    passed: false,
    worker: null,
    durationMs: 0,
    diagnosis: diagnosis("not-run", reason),
  };
}

export interface Assertion {
  name: string;
  passed: boolean;
  /** The file and line that asked for it. */
  source?: string;
  /** What was found, where it failed. */
  detail?: string;
}

export function headlineOf({ message }: Diagnosis): string {
  return message.split("\n")[0] ?? "";
}
