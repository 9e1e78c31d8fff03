import type { Diagnosis, DiagnosisCode } from "../results/CaseResult.js";
import { SIDE_CALL } from "./causes/refusedCall.js";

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

function layerOf({ code, message }: Diagnosis): string {
  if (message.startsWith("A fixture answered")) return "fixture";
  if (code === "app-error" && message.includes("set driver.body")) return "config or app";
  if (message.includes(SIDE_CALL)) return "app, or fixture for a side call";
  // The request came close to the demo, which says what is right.
  if (code === "no-fixture" && /\n {2}script {3}/.test(message)) return "app, unless the demo is wrong";
  return code === "app-error" && message.includes("set driver.path") ? "config" : (LAYERS[code] ?? "app");
}

/** Adds the layer to fix as a row, above the next step where there is one. */
export function withLayer(cause: Diagnosis): Diagnosis {
  const { code, message } = cause;
  const width = /\n {2}(\S.*? {3,})/.exec(message)?.[1]?.length ?? 0;
  const row = `\n  ${"layer ".padEnd(width)}${layerOf(cause)}`;
  const next = message.lastIndexOf("\n  next ");
  return { code, message: next < 0 ? message + row : message.slice(0, next) + row + message.slice(next) };
}
