import { Progress } from "../fixtures/Progress.js";
import type { Demo } from "../fixtures/scripts/Demo.js";
import type { Evidence } from "../probes/caseFiles.js";
import { createDriver } from "../probes/createDriver.js";
import type { DriverConfig } from "../probes/Driver.js";
import { playTake } from "../probes/playTake.js";
import { TracedClient } from "../probes/TracedClient.js";
import type { Witness } from "../probes/Witness.js";
import type { Assertion, Diagnosis } from "../results/CaseResult.js";
import { expand, textFields } from "./config/expand.js";
import type { Job } from "./queue/Queue.js";
import type { RunningApp, Stack } from "./stack/Stack.js";

export interface PlayedCell extends Evidence {
  diagnosis?: Diagnosis;
}

interface Cast {
  stack: Stack;
  app: RunningApp;
  demo: Demo;
  driver: DriverConfig;
}

/** Plays every take of a demo on a running stack, in a scope that holds this case's requests alone. */
export async function playCell(job: Job, { stack, app, demo, driver }: Cast, cancel: AbortSignal): Promise<PlayedCell> {
  const { mock } = stack;
  const scope = mock.scopes.keep(job.demo);
  const client = new TracedClient(app.origin, job.traceId);
  const config =
    typeof driver === "function"
      ? driver
      : {
          ...driver,
          headers: expand(driver.headers ?? {}, app.env),
          body: { ...driver.body, ...expand(textFields(driver.body), app.env) },
        };
  const assertions: Assertion[] = [];
  let diagnosis: Diagnosis | undefined;

  scope.add({ fixtures: [], scripts: [demo] });
  mock.forcedScope = scope.name;
  try {
    for (const take of demo.takes) {
      scope.progress = new Progress();
      const witness: Witness = {
        played: scope.progress.played,
        modelCalls: () => mock.journal.entries(scope.name),
        settled: async (signal) => {
          await stack.log.drain();
          await mock.idle(signal);
        },
        appExit: (waitMs) => stack.lostPart(waitMs),
        lastLogLines: () => stack.log.lastLines("app"),
      };
      const outcome = await playTake(take, {
        driver: createDriver(config, client),
        witness,
        timeoutMs: job.timeoutMs,
        settleMs: (stack.integration.settle ?? 0) * 1000,
        cancel,
      });
      assertions.push(...outcome.assertions);
      diagnosis = outcome.diagnosis;
      if (diagnosis) break;
    }
    return { exchanges: client.exchanges, assertions, journal: mock.journal.entries(scope.name), diagnosis };
  } finally {
    mock.forcedScope = undefined;
    mock.reset(scope.name);
  }
}
