import type { CaseResult } from "../../results/CaseResult.js";
import type { Summary } from "../../results/Summary.js";
import type { Condition } from "../../results/Verification.js";
import { count, listOf } from "../../support/wording.js";
import { targetOf } from "./chooseCells.js";

export function referenceGreen({ reference, cases }: Summary): Condition {
  const about = { name: "reference-green", claim: "the reference is green" } as const;
  if (reference === undefined)
    return { ...about, passed: true, evidence: 'not checked: the config names no "reference"' };
  const own = cases.filter(({ integration }) => integration === reference);
  return {
    ...about,
    passed: own.length > 0 && own.every(({ passed }) => passed),
    evidence: own.length > 0 ? listOf(own.map(outcome)) : `${reference} has no cell to run`,
    next:
      own.length > 0
        ? `mend ${reference} first: the change may have broken what they share`
        : "give it a driver and a demo",
  };
}

export function enoughCells({ cases }: Summary, required: number): Condition {
  const ran = cases.filter(({ status, diagnosis }) => status !== "skipped" && diagnosis?.code !== "worker-died");
  return {
    name: "enough-cells",
    claim: `at least ${count(required, "cell")} ran through the queue`,
    passed: ran.length >= required,
    evidence: `${ran.length} ran: ${listOf(ran.map(outcome))}`,
    next: "mend what stopped the others, and verify again",
  };
}

function outcome(result: CaseResult): string {
  return `${targetOf(result)} (${result.diagnosis?.code ?? "green"})`;
}
