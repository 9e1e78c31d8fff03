import { Console } from "node:console";
import path from "node:path";
import { painterFor } from "../../reports/paint.js";
import { newRunId } from "../../results/RunFolder.js";
import { describeRun } from "../../samples/sim/describeRun.js";
import { REPORT_FILE, runSim } from "../../samples/sim/runSim.js";
import type { CreateSampleParser } from "../../samples/sim/SampleParser.js";
import { prettyJson } from "../../support/json.js";
import { shownPath } from "../../support/Place.js";

export interface SimFlags {
  samples: string;
  out: string;
  baselineRoot?: string;
  failOnTokenMismatch?: boolean;
  parser?: string;
  json?: boolean;
}

export async function sim(named: string[], flags: SimFlags): Promise<void> {
  const parser = flags.parser === undefined ? undefined : await usersParser(flags.parser);
  const report = await runSim({ ...flags, named, parser, runId: newRunId(new Date()) });

  const screen = flags.json ? process.stderr : process.stdout;
  screen.write(`${describeRun(report, flags.failOnTokenMismatch ?? false, painterFor(screen))}\n`);
  screen.write(`Report: ${shownPath(path.join(flags.out, report.runId, REPORT_FILE))}\n`);
  // The user's parser may have left a timer or a socket open.
  process.stdout.write(flags.json ? prettyJson(report) : "", () =>
    process.stderr.write("", () => process.exit(report.passed ? 0 : 1)),
  );
}

async function usersParser(file: string): Promise<CreateSampleParser> {
  // What it logs must not mix with the JSON.
  globalThis.console = new Console(process.stderr);
  return (await import("../../samples/sim/loadParser.js")).loadParser(file);
}
