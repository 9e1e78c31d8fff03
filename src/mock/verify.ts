import { describeAnswer } from "../fixtures/Answer.js";
import type { Script } from "../fixtures/scripts/Script.js";
import { firstUnplayed } from "../fixtures/scripts/takenPath.js";
import { count, explained } from "../support/wording.js";
import type { MockState } from "./MockState.js";
import type { Scope } from "./Scope.js";

export class VerificationError extends Error {
  override name = "VerificationError";

  constructor(readonly problems: string[]) {
    super([`The mock saw ${count(problems.length, "problem")}:`, ...problems].join("\n\n"));
  }
}

/** Each miss and refusal of one scope or of all, and each inline script that was not played through. */
export function problemsOf(state: MockState, name: string | undefined): string[] {
  const scopes = state.scopesNamed(name);
  const refusals = scopes.flatMap(({ problems }) => problems.map(({ message }) => message));
  const own = scopes.flatMap((scope) => scope.inlineScripts.flatMap((script) => unplayed(script, [scope])));
  const shared = name === undefined ? state.inlineScripts.flatMap((script) => unplayed(script, scopes)) : [];
  // After a drift the app stops, so of course its later calls are missing.
  const drifted = scopes.some(({ problems }) => problems.some(({ code }) => code === "drift"));
  const recorded = drifted ? [] : state.tapes.problems(name, state.settingsOf(name));
  const held = [state.owner(name), ...scopes].some(({ holds }) => holds.length > 0)
    ? ["A hold was set, but no request reached it."]
    : [];
  return [...new Set(refusals), ...own, ...shared, ...recorded, ...held];
}

/** One scope has to play the script through: two halves do not make a whole. */
function unplayed(script: Script, scopes: Scope[]): string[] {
  const stops = scopes.map(({ progress }) => firstUnplayed(script.paths, progress.played));
  const step = stops.includes(undefined)
    ? undefined
    : script.modelSteps.findLast((candidate) => stops.includes(candidate));
  if (!step) return [];
  return [
    explained(`The script "${script.name}" was not played through`, [
      ["never asked for", `${describeAnswer(step.answer)}   (${step.place.toString()})`],
    ]),
  ];
}
