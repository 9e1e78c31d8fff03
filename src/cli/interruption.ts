import { constants } from "node:os";

/** Aborts on Ctrl-C and its kin, in place of ending the process. The reason is the exit status that shells expect. */
export function interruption(): AbortSignal {
  const controller = new AbortController();
  for (const name of ["SIGINT", "SIGTERM", "SIGHUP"] as const)
    process.on(name, () => controller.abort(128 + constants.signals[name]));
  return controller.signal;
}
