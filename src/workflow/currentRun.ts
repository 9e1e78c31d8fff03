import { AsyncLocalStorage } from "node:async_hooks";
import { processWide } from "../support/processWide.js";
import type { RunHost } from "./Workflow.js";

export const runs = processWide("runs", () => new AsyncLocalStorage<RunHost>());

/** The run whose code is calling, if there is one. */
export function currentRun(): RunHost | undefined {
  return runs.getStore();
}
