import { describeAnswer } from "../fixtures/Answer.js";
import type { Script } from "../fixtures/scripts/Script.js";
import { firstUnplayed } from "../fixtures/scripts/takenPath.js";
import { messageOf } from "../support/UserError.js";
import { count, explained } from "../support/wording.js";
import type { MockState } from "./MockState.js";
import { DEFAULT_SCOPE, type Scope } from "./Scope.js";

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
  const recorded = drifted ? [] : recordingProblems(state, name, scopes);
  const owners = [state.owner(name), ...scopes];
  const unreached = [
    owners.some(({ holds }) => holds.length > 0) && "A hold was set, but no request reached it.",
    owners.some(({ queuedErrors }) => queuedErrors.length > 0) && "An error was queued, but no request got it.",
  ].filter((problem) => problem !== false);
  return [...new Set(refusals), ...own, ...shared, ...recorded, ...unreached];
}

function recordingProblems(state: MockState, name: string | undefined, scopes: Scope[]): string[] {
  // Every mock has the default scope, so beside others it need not have been meant.
  const meant = scopes.filter((scope) => scopes.length === 1 || scope.name !== DEFAULT_SCOPE);
  try {
    // A test that made no call at all has not opened its recording, and has left all of it unused.
    for (const scope of meant) {
      const settings = state.settingsOf(scope.name);
      if (!settings.record) state.tapes.of(scope.name, settings);
    }
  } catch (error) {
    // A request that met the same damaged file has already said so.
    return scopes.some(({ problems }) => problems.some(({ code }) => code === "bad_recording"))
      ? []
      : [messageOf(error)];
  }
  return state.tapes.problems(name);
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
