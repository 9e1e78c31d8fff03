import { diagnosis, type Assertion, type Diagnosis } from "../../results/CaseResult.js";
import { messageOf } from "../../support/UserError.js";
import { count, type Detail } from "../../support/wording.js";
import { NoAnswer, type ApiClient } from "./ApiClient.js";
import type { ApiConfig } from "./ApiConfig.js";
import { createCheck, Skipped, Stopped, type Check } from "./Checks.js";
import { Conversation } from "./Conversation.js";
import type { ListedScenario } from "./listScenarios.js";

const USUAL_HEALTH_PATHS = ["/healthz", "/health"];
const MAX_SHOWN = 3;

export interface ScenarioStage {
  config: ApiConfig;
  http: ApiClient;
  live: boolean;
  adminKey: string | undefined;
  healthPath: string | undefined;
}

export interface ScenarioOutcome {
  assertions: Assertion[];
  diagnosis?: Diagnosis;
  skipped?: string;
}

export async function playScenario(listed: ListedScenario, stage: ScenarioStage): Promise<ScenarioOutcome> {
  const assertions: Assertion[] = [];
  try {
    await play(listed, stage, createCheck(assertions));
  } catch (error) {
    if (error instanceof NoAnswer) {
      const next = error.timedOut
        ? "make the server end its response, or raise --timeout"
        : "check that the server is up; its output is in server.log";
      return {
        assertions,
        diagnosis: diagnosis(error.timedOut ? "timeout" : "app-error", `${error.message}.`, [["next", next]]),
      };
    }
    if (error instanceof Skipped && assertions.every(({ passed }) => passed))
      return { assertions, skipped: error.message };
    if (!(error instanceof Stopped || error instanceof Skipped))
      assertions.push({ name: "the scenario runs to its end", passed: false, detail: messageOf(error) });
  }
  if (assertions.length === 0)
    assertions.push({ name: "the scenario checks something", passed: false, detail: "call check() at least once" });

  const failed = assertions.filter(({ passed }) => !passed);
  if (failed.length === 0) return { assertions };
  const rows = failed
    .slice(0, MAX_SHOWN)
    .map(({ name, detail }): Detail => ["wanted", detail === undefined ? name : `${name}\n${detail}`]);
  const next = "mend the server; request.json, response.body and stream.raw have the whole exchange";
  return {
    assertions,
    diagnosis: diagnosis("check-failed", `${failed.length} of ${count(assertions.length, "check")} failed.`, [
      ...rows,
      ["next", next],
    ]),
  };
}

async function play(
  listed: ListedScenario,
  { config, http, live, adminKey, healthPath }: ScenarioStage,
  check: Check,
): Promise<void> {
  const skip = (reason: string): never => {
    throw new Skipped(reason);
  };
  if (listed.kind === "built-in")
    return listed.scenario.run(new Conversation(listed.protocol, config, http, check, !live));
  if (listed.kind === "own")
    return listed.run({ http, check, adminKey, key: config.key, model: config.model, live, skip });
  for (const path of healthPath === undefined ? USUAL_HEALTH_PATHS : [healthPath]) {
    const { status } = await http.get(path);
    if (status === 404 && healthPath === undefined) continue;
    check(`GET ${path} answers below 400`, status < 400, String(status));
    return;
  }
  skip(`There is no ${USUAL_HEALTH_PATHS.join(" or ")}, and "ready" names no path.`);
}
