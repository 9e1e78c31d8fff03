import { count, indent, STATUS_WORDS } from "../../support/wording.js";
import type { Problem, SampleReport, SimReport } from "./Report.js";

const MAX_DIFF_LINES = 40;

type Paint = (style: "red" | "green", text: string) => string;

export function describeRun({ samples, stats }: SimReport, showTokens: boolean, paint: Paint): string {
  const lines = samples.flatMap((sample) => [
    `${sample.passed ? paint("green", STATUS_WORDS.passed) : paint("red", STATUS_WORDS.failed)} ${sample.id}  (${facts(sample, showTokens)})`,
    ...sample.problems.map((problem) => indent(describeProblem(problem), 2)),
  ]);
  const totals = paint(stats.failed > 0 ? "red" : "green", `${stats.passed} passed, ${stats.failed} failed`);
  return `${indent(lines.join("\n"))}\n\n${totals}`;
}

function facts({ dialect, rounds, text, toolCalls, tokens }: SampleReport, showTokens: boolean): string {
  const compared =
    tokens.upstream === null ? "no token count to compare" : `${tokens.ours} tokens against ${tokens.upstream}`;
  return [
    dialect,
    rounds > 1 && count(rounds, "round"),
    count(text.length, "character"),
    toolCalls.length > 0 && count(toolCalls.length, "tool call"),
    showTokens && compared,
  ]
    .filter(Boolean)
    .join(", ");
}

function describeProblem({ code, message, diff }: Problem): string {
  const lines = diff?.split("\n") ?? [];
  const rest = lines.length > MAX_DIFF_LINES ? ["… the rest is in the report"] : [];
  const shown = [`${message} [${code}]`, ...lines.slice(0, MAX_DIFF_LINES), ...rest].join("\n");
  // A model's text must not steer the terminal.
  return shown.replace(/[^\P{Cc}\n\t]/gu, "\uFFFD");
}
