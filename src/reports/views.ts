import type { CaseResult, Status } from "../results/CaseResult.js";
import type { Summary } from "../results/Summary.js";
import { count, duration, listOf } from "../support/wording.js";

// What every report says, before any of them gives it a form.

export const STATUS_WORDS: Record<Status, string> = { passed: "✓ pass", failed: "✗ FAIL", skipped: "○ skip" };

export interface Matrix {
  integrations: string[];
  rows: { demo: string; cells: (CaseResult | undefined)[] }[];
}

export function matrixOf({ cases }: Summary): Matrix {
  const integrations = [...new Set(cases.map(({ integration }) => integration))];
  const rows = [...new Set(cases.map(({ demo }) => demo))].map((demo) => ({
    demo,
    cells: integrations.map((integration) =>
      cases.find((result) => result.integration === integration && result.demo === demo),
    ),
  }));
  return { integrations, rows };
}

/** As the command line takes it. */
export function cellName({ integration, demo }: { integration: string; demo: string }): string {
  return `${integration}:${demo}`;
}

export function failuresOf({ cases }: Summary): CaseResult[] {
  return cases.filter(({ status }) => status === "failed");
}

export function totals({ stats, durationMs, interrupted }: Summary): string {
  const skipped = stats.skipped > 0 ? `, ${stats.skipped} skipped` : "";
  return `${interrupted ? "Interrupted: " : ""}${stats.passed} passed, ${stats.failed} failed${skipped} in ${duration(durationMs)}`;
}

/** What fails a run besides its red cells. */
export function runProblems(summary: Summary): string[] {
  const { failedPreflight, integrations, stats, interrupted, cases } = summary;
  if (interrupted) return [];
  if (failedPreflight) {
    const { command, how, lastLines } = failedPreflight;
    const advice = "No cell ran. Mend it, or pass --no-preflight; preflight.log has all the output.";
    return [
      [`Preflight failed: "${command}" ended with ${how}.`, ...lastLines.map((line) => `  ${line}`), advice].join("\n"),
    ];
  }
  const reasons = (slug?: string): string =>
    [
      ...new Set(
        cases.flatMap((each) =>
          each.status === "skipped" && (slug ?? each.integration) === each.integration ? [each.diagnosis?.message] : [],
        ),
      ),
    ].join(" ");
  const unrun = integrations
    .filter((verdict) => verdict.unrun.length > 0)
    .map(
      ({ integration, unrun: demos }) =>
        `${integration} left ${count(demos.length, "declared demo")} unrun: ${listOf(demos)}. ${reasons(integration)}`,
    );
  return unrun.length === 0 && stats.skipped === stats.total ? [`Nothing was checked. ${reasons()}`] : unrun;
}

/** Tells a fault in one integration from a fault in what they all share. */
export function referenceNote({ reference, cases }: Summary, failure: CaseResult): string | undefined {
  const other = cases.find(({ integration, demo }) => integration === reference && demo === failure.demo);
  if (!other || other === failure || other.status === "skipped") return undefined;
  return other.passed
    ? `${reference} passes this demo, so look at ${failure.integration} first`
    : `${reference} fails this demo too, so look at what they share first`;
}
