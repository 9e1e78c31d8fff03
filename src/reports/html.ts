import type { CaseResult } from "../results/CaseResult.js";
import type { Summary } from "../results/Summary.js";
import { duration } from "../support/wording.js";
import { Markup, markup } from "./markup.js";
import {
  cellName,
  comparisonText,
  failuresOf,
  matrixOf,
  referenceNote,
  runNotes,
  runProblems,
  statusWords,
  totals,
} from "./views.js";

const STYLE = new Markup(`
:root { color-scheme: light dark; --line: light-dark(#d8dce3, #363c47); --muted: light-dark(#596170, #a3abb9); }
body { font: 15px/1.5 system-ui, sans-serif; max-width: 68rem; margin: 2.5rem auto; padding: 0 1.25rem; }
h1 { font-size: 1.5rem; margin: 0; }
h2 { font-size: 1.1rem; margin: 2rem 0 0.5rem; }
p, small { color: var(--muted); }
table { border-collapse: collapse; margin: 1.5rem 0; }
th, td { border-bottom: 1px solid var(--line); padding: 0.5rem 2rem 0.5rem 0; text-align: left; }
tbody th { font-weight: 400; }
pre { border: 1px solid var(--line); border-radius: 6px; padding: 0.75rem 1rem; overflow-x: auto; }
.passed { color: light-dark(#17703a, #5fd38a); }
.failed { color: light-dark(#b4232c, #ff8a8f); font-weight: 600; }
.skipped { color: light-dark(#7d5a00, #e3bd55); }
`);

const CASE_FILES = ["journal.json", "request.json", "response.body", "assertions.json"];

/** One file that opens from disk, with no script. */
export function htmlReport(summary: Summary): string {
  const { integrations, rows } = matrixOf(summary);
  const verdict = summary.passed ? "passed" : "failed";
  return markup`<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>tableread: ${verdict}</title>
<style>${STYLE}</style>
<h1>The run <span class="${verdict}">${verdict}</span></h1>
<p>${totals(summary)} · ${summary.runId} · <a href="server.log">server.log</a></p>
<table>
<thead><tr><th scope="col">Demo</th>${integrations.map((slug) => markup`<th scope="col">${slug}</th>`)}</tr></thead>
<tbody>${rows.map(({ demo, cells }) => markup`<tr><th scope="row">${demo}</th>${cells.map(cell)}</tr>\n`)}</tbody>
</table>
${runNotes(summary).map((note) => markup`<p>${note}</p>\n`)}
${runProblems(summary).map((problem) => markup`<pre>${problem}</pre>\n`)}
${failuresOf(summary).map((each) => failure(summary, each))}
</html>
`.text;
}

function cell(result: CaseResult | undefined): Markup {
  if (!result) return markup`<td>-</td>`;
  const { status, traceId, diagnosis, durationMs } = result;
  if (status === "failed")
    return markup`<td><a class="failed" href="#${traceId}">${statusWords(result)}</a> <small>${diagnosis?.code}</small></td>`;
  return markup`<td><span class="${status}">${statusWords(result)}</span> <small>${diagnosis?.message ?? duration(durationMs)}</small></td>`;
}

function failure(summary: Summary, result: CaseResult): Markup {
  const reference = referenceNote(summary, result);
  const comparison = comparisonText(result);
  const links = CASE_FILES.map(
    (name) => markup` · <a href="cases/${encodeURIComponent(result.id)}/${name}">${name}</a>`,
  );
  return markup`<h2 id="${result.traceId}">${cellName(result)} <span class="failed">${result.diagnosis?.code}</span></h2>
<pre>${result.diagnosis?.message}</pre>
${comparison && markup`<pre>${comparison}</pre>`}
<p>${reference && `${reference}. `}Trace id <code>${result.traceId}</code>${links}</p>
`;
}
