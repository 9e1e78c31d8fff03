import type { Diagnosis, DiagnosisCode } from "../results/CaseResult.js";
import { labelWidthOf } from "../support/wording.js";

/** Every other cause lies in the app. */
const LAYERS: Partial<Record<DiagnosisCode, string>> = {
  "no-fixture": "fixture, unless the app's request is wrong",
  "tool-id-rewritten": "fixture",
  "impossible-reply": "app, unless the fixture's reply is wrong",
  "driver-error": "config",
  "demo-threw": "app, unless the demo's function is wrong",
  "probe-blind": "probe",
  "service-failed": "service",
  "worker-died": "worker",
  "worker-refused": "worker",
};

/** A diagnosis that may know its layer better than its code does. */
export type Cause = Diagnosis & { layer?: string };

/** Adds the layer to fix as a row, above the next step where there is one. */
export function withLayer({ code, message, layer = LAYERS[code] ?? "app" }: Cause): Diagnosis {
  const row = `\n  ${"layer ".padEnd(labelWidthOf(message) ?? 0)}${layer}`;
  const next = message.lastIndexOf("\n  next ");
  return { code, message: next < 0 ? message + row : message.slice(0, next) + row + message.slice(next) };
}
