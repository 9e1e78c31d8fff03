import { Progress } from "../fixtures/Progress.js";
import type { Demo } from "../fixtures/scripts/Demo.js";
import { BrowserDriver } from "../probes/browser/BrowserDriver.js";
import type { Browsers } from "../probes/browser/Browsers.js";
import type { Evidence } from "../probes/caseFiles.js";
import { createDriver } from "../probes/createDriver.js";
import type { DriverConfig } from "../probes/Driver.js";
import { playTake } from "../probes/playTake.js";
import { TracedClient } from "../probes/TracedClient.js";
import type { Witness } from "../probes/Witness.js";
import type { Assertion, Diagnosis } from "../results/CaseResult.js";
import { expand, textFields } from "./config/expand.js";
import { integrationRedactor } from "./projectRedactor.js";
import type { Job } from "./queue/Queue.js";
import type { RunningApp, Stack } from "./stack/Stack.js";

export interface PlayedCell extends Evidence {
  diagnosis?: Diagnosis;
  /** Why it found nothing to check. */
  skipped?: string;
  retries?: number;
  /** Credentials that showed while it was played. */
  secrets?: string[];
}

interface Cast {
  stack: Stack;
  app: RunningApp;
  demo: Demo;
  driver: DriverConfig;
  browsers: Browsers;
}

function withVariables(driver: DriverConfig, env: RunningApp["env"]): DriverConfig {
  if (typeof driver === "function") return driver;
  const headers = expand(driver.headers ?? {}, env);
  if (driver.kind === "browser") return { ...driver, headers };
  return { ...driver, headers, body: { ...driver.body, ...expand(textFields(driver.body), env) } };
}

/** Plays every take of a demo on a running stack, in a scope that holds this case's requests alone. */
export async function playCell(
  job: Job,
  { stack, app, demo, driver, browsers }: Cast,
  cancel: AbortSignal,
): Promise<PlayedCell> {
  const { mock } = stack;
  const scope = mock.scopes.keep(job.demo);
  const client = new TracedClient(app.origin, job.traceId);
  const config = withVariables(driver, app.env);
  const { timeoutMs } = job;
  const settleMs = (stack.integration.settle ?? 0) * 1000;
  let pageFiles: Evidence["pageFiles"];
  const secrets: string[] = [];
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
      const player =
        typeof config === "object" && config.kind === "browser"
          ? new BrowserDriver({ config, browsers, client, witness, demo, settleMs })
          : createDriver(config, client);
      try {
        const outcome = await playTake(take, { demo, driver: player, witness, timeoutMs, settleMs, cancel });
        assertions.push(...outcome.assertions);
        diagnosis = outcome.diagnosis;
      } finally {
        if (player instanceof BrowserDriver) {
          const remains = await player.close(diagnosis && integrationRedactor(stack.integration).with(secrets));
          pageFiles = remains?.files;
          secrets.push(...(remains?.secrets ?? []));
        }
      }
      if (diagnosis) break;
    }
    const journal = mock.journal.entries(scope.name);
    return {
      exchanges: client.exchanges,
      assertions,
      journal,
      diagnosis,
      pageFiles,
      secrets: [...secrets, ...client.credentials],
    };
  } finally {
    mock.forcedScope = undefined;
    mock.reset(scope.name);
  }
}
