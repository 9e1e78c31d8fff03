import type { RunFolder } from "../results/RunFolder.js";
import type { Summary } from "../results/Summary.js";
import { prettyJson } from "../support/json.js";
import { htmlReport, type Histories } from "./html.js";
import { junitReport } from "./junit.js";
import { markdownReport } from "./markdown.js";

export function writeReports(folder: RunFolder, summary: Summary, histories: Histories = new Map()): void {
  folder.write("summary.md", markdownReport(summary));
  folder.write("junit.xml", junitReport(summary));
  folder.write("report.html", htmlReport(summary, folder.path, histories));
  // Last, so that its presence marks a finished run.
  folder.write("summary.json", prettyJson(summary));
  folder.progress.end();
}
