import type { IsolationFlags } from "../../harness/host/isolation.js";
import { runHarness } from "../../harness/runHarness.js";
import { painterFor } from "../../reports/paint.js";
import { progressReporter } from "../../reports/progress.js";
import { terminalReport } from "../../reports/terminal.js";
import { writeReports } from "../../reports/writeReports.js";
import { prettyJson } from "../../support/json.js";
import { shownPath } from "../../support/Place.js";
import { exitAfterOutput } from "../exitAfterOutput.js";
import { interruption } from "../interruption.js";

export interface TestFlags extends IsolationFlags {
  d5?: boolean;
  d6?: boolean;
  direct?: boolean;
  config?: string;
  out: string;
  timeout: number;
  workers: number;
  preflight: boolean;
  json?: boolean;
}

export async function test(targets: string[], flags: TestFlags): Promise<void> {
  const interrupt = interruption();
  const screen = flags.json ? process.stderr : process.stdout;
  const depth = flags.d5 ? "d5" : flags.d6 ? "d6" : undefined;
  const { summary, folder } = await runHarness(
    { ...flags, targets, depth, direct: flags.direct ?? false, timeoutMs: flags.timeout * 1000 },
    await progressReporter(screen),
    interrupt,
  );
  writeReports(folder, summary);

  screen.write(terminalReport(summary, shownPath(folder.path), painterFor(screen)));
  const status = interrupt.aborted ? Number(interrupt.reason) : summary.passed ? 0 : 1;
  exitAfterOutput(flags.json ? prettyJson(summary) : "", status);
}
