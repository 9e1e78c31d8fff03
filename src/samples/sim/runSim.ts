import { mkdirSync, writeFileSync } from "node:fs";
import path from "node:path";
import { prettyJson } from "../../support/json.js";
import { shownPath } from "../../support/Place.js";
import { messageOf, UserError } from "../../support/UserError.js";
import { readSample } from "../Sample.js";
import { chooseSamples } from "../sampleFolder.js";
import { checkSample, type Checks } from "./checkSample.js";
import { OUTPUT_FILE, outputText } from "./output.js";
import { REPORT_VERSION, type SampleReport, type SimReport } from "./Report.js";

export const REPORT_FILE = "report.json";

export interface SimOptions extends Checks {
  samples: string;
  named: string[];
  out: string;
  runId: string;
}

export async function runSim(options: SimOptions): Promise<SimReport> {
  const samples: SampleReport[] = [];
  for (const id of await chooseSamples(options.samples, options.named)) {
    const sample = await readSample(options.samples, id, options.parser !== undefined);
    samples.push(await checkSample(sample, options));
  }
  const failed = samples.filter(({ passed }) => !passed).length;
  const stats = { total: samples.length, passed: samples.length - failed, failed };
  const report = { version: REPORT_VERSION, runId: options.runId, passed: failed === 0, stats, samples };
  writeRun(options.out, report);
  return report;
}

function writeRun(out: string, report: SimReport): void {
  const folder = path.join(out, report.runId);
  try {
    // A folder that we made holds nothing of the user's, so git may ignore all of it.
    if (mkdirSync(out, { recursive: true })) writeFileSync(path.join(out, ".gitignore"), "*\n");
    for (const sample of report.samples) {
      mkdirSync(path.join(folder, sample.id), { recursive: true });
      writeFileSync(path.join(folder, sample.id, OUTPUT_FILE), outputText(sample));
    }
    writeFileSync(path.join(folder, REPORT_FILE), prettyJson(report));
  } catch (error) {
    throw new UserError(`Cannot write to ${shownPath(folder)}: ${messageOf(error)}. Choose another folder with --out.`);
  }
}
