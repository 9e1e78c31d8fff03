import { headlineOf, type CaseResult, type Diagnosis } from "../results/CaseResult.js";
import type { Summary } from "../results/Summary.js";
import { markup, type Markup } from "./markup.js";
import { flakyNote, matrixOf, runProblems } from "./views.js";

type TestCase = Pick<CaseResult, "integration" | "demo" | "status" | "durationMs" | "diagnosis"> & {
  traceId?: string;
  flake?: string;
};

export function junitReport(summary: Summary): string {
  // A CI server reads test cases alone, so whatever else fails the run has to be one too.
  const problems = summary.interrupted ? ["The run was interrupted."] : runProblems(summary);
  const own = problems.map((message): TestCase => {
    return {
      integration: "tableread",
      demo: "run",
      status: "failed",
      durationMs: 0,
      diagnosis: { code: "not-run", message },
    };
  });
  const suites = matrixOf(summary).integrations.map((slug) =>
    suite(
      slug,
      summary.cases.filter((each) => each.integration === slug).map((each) => ({ ...each, flake: flakyNote(each) })),
    ),
  );
  return markup`<?xml version="1.0" encoding="UTF-8"?>
<testsuites name="tableread" ${counts([...summary.cases, ...own])} time="${summary.durationMs / 1000}">
${suites}${own.length > 0 ? suite("tableread", own) : ""}</testsuites>
`.text;
}

function suite(name: string, cases: TestCase[]): Markup {
  return markup`  <testsuite name="${name}" ${counts(cases)}>\n${cases.map(testCase)}  </testsuite>\n`;
}

function counts(cases: TestCase[]): Markup {
  const having = (wanted: string): number => cases.filter(({ status }) => status === wanted).length;
  return markup`tests="${cases.length}" failures="${having("failed")}" skipped="${having("skipped")}"`;
}

function testCase(each: TestCase): Markup {
  const inside = [
    each.flake && markup`<properties><property name="flaky" value="true"/></properties>`,
    each.diagnosis ? outcome(each, each.diagnosis) : "",
    each.flake && markup`<system-out>${each.flake}</system-out>`,
  ];
  return markup`    <testcase classname="${each.integration}" name="${each.demo}" time="${each.durationMs / 1000}">${inside}</testcase>\n`;
}

function outcome({ status, traceId }: TestCase, cause: Diagnosis): Markup {
  if (status === "skipped") return markup`<skipped message="${headlineOf(cause)}"/>`;
  return markup`<failure type="${cause.code}" message="${headlineOf(cause)}">${cause.message}${traceId && `\nTrace id: ${traceId}`}</failure>`;
}
