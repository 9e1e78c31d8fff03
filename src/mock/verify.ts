import { describeAnswer } from "../fixtures/Answer.js";
import type { Script } from "../fixtures/scripts/Script.js";
import { firstUnplayed } from "../fixtures/scripts/takenPath.js";
import { count } from "../support/wording.js";
import type { Scope } from "./Scope.js";

export class VerificationError extends Error {
  override name = "VerificationError";

  constructor(readonly problems: string[]) {
    super([`The mock saw ${count(problems.length, "problem")}:`, ...problems].join("\n\n"));
  }
}

/** Each miss and refusal of the scopes, and each script that was written into the test and not played through. */
export function problemsOf(scopes: Scope[], sharedInline: readonly Script[]): string[] {
  const refusals = scopes.flatMap(({ problems }) => problems.map(({ message }) => message));
  const own = scopes.flatMap((scope) => scope.own.scripts.flatMap((script) => unplayed(script, [scope])));
  return [...new Set(refusals), ...own, ...sharedInline.flatMap((script) => unplayed(script, scopes))];
}

/** One scope has to play the script through: two halves do not make a whole. */
function unplayed(script: Script, scopes: Scope[]): string[] {
  const stops = scopes.map(({ progress }) => firstUnplayed(script.paths, progress.played));
  if (stops.includes(undefined)) return [];
  const step = script.modelSteps.findLast((candidate) => stops.includes(candidate));
  if (!step) return [];
  return [
    `The script "${script.name}" was not played through\n  never asked for   ${describeAnswer(step.answer)}   (${step.place.toString()})`,
  ];
}
