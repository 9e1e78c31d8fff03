import { fork } from "node:child_process";
import { once } from "node:events";
import * as v from "valibot";
import { runProblems, totals } from "../../reports/views.js";
import { summarySchema } from "../../results/readArtifact.js";
import { tryParseJson } from "../../support/json.js";
import { packageFile } from "../../support/packageFile.js";

const MAIN = packageFile("dist/cli/scheduledMain.js");
const ERROR_CHARACTERS = 2000;

/** Runs `tableread test` in a child process, and says how it went. */
export async function runScheduled(args: string[], cancel: AbortSignal): Promise<string> {
  const child = fork(MAIN, ["test", "--json", ...args], { execArgv: [], stdio: ["ignore", "pipe", "pipe", "ipc"] });
  let output = "";
  let errors = "";
  child.stdout?.setEncoding("utf8").on("data", (text: string) => (output += text));
  child.stderr?.setEncoding("utf8").on("data", (text: string) => (errors = (errors + text).slice(-ERROR_CHARACTERS)));
  const stop = (): void => void child.kill("SIGTERM");
  cancel.addEventListener("abort", stop);
  await once(child, "close").finally(() => cancel.removeEventListener("abort", stop));

  const summary = v.safeParse(summarySchema, tryParseJson(output));
  if (summary.success) return [totals(summary.output), ...runProblems(summary.output)].join("\n");
  const how = child.signalCode ? `signal ${child.signalCode}` : `exit code ${child.exitCode}`;
  return `Ended with ${how}.\n${errors}`.trim();
}
