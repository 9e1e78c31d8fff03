import type { Condition, Verification } from "../results/Verification.js";
import { count, indent } from "../support/wording.js";
import type { Paint } from "./paint.js";

/** Each condition with its evidence, then the verdict. */
export function verificationReport({ conditions, passed }: Verification, paint: Paint): string {
  const unmet = conditions.filter((condition) => !condition.passed).length;
  const why = unmet > 0 ? `${count(unmet, "condition")} not met` : "the run was interrupted";
  const verdict = passed ? paint("green", "Verified.") : paint("red", `Not verified: ${why}.`);
  return `\n${indent(conditions.map((condition) => describe(condition, paint)).join("\n"))}\n\n${verdict}\n`;
}

function describe({ cell, claim, passed, evidence, next }: Condition, paint: Paint): string {
  const title = `${passed ? paint("green", "✓") : paint("red", "✗")} ${cell ? `${cell} ` : ""}${claim}`;
  return [title, indent(paint("dim", evidence), 4), ...(next ? [indent(`next: ${next}`, 4)] : [])].join("\n");
}
