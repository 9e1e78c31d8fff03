import { isDeepStrictEqual } from "node:util";
import type { Assertion } from "../../results/CaseResult.js";

const SHOWN = 300;

export function shown(value: unknown): string {
  const text = JSON.stringify(value) ?? "nothing";
  return text.length > SHOWN ? `${text.slice(0, SHOWN)}…` : text;
}

/** Soft assertions: a failed one is noted, and the scenario goes on. Each returns whether it held. */
export interface Check {
  (name: string, holds: unknown, detail?: string): boolean;
  equal(name: string, actual: unknown, expected: unknown): boolean;
}

export function createCheck(assertions: Assertion[]): Check {
  const check = (name: string, holds: unknown, detail?: unknown): boolean => {
    const mistake = mistakeIn(name, holds, detail);
    if (mistake) throw new Error(mistake);
    const found = typeof detail === "string" ? detail : shown(detail);
    assertions.push({ name, passed: Boolean(holds), ...(!holds && detail !== undefined && { detail: found }) });
    return Boolean(holds);
  };
  const equal: Check["equal"] = (name, actual, expected) =>
    check(name, isDeepStrictEqual(actual, expected), `expected ${shown(expected)}\ngot ${shown(actual)}`);
  return Object.assign(check, { equal });
}

/** Calls that would pass whatever the server did. */
function mistakeIn(name: unknown, holds: unknown, detail: unknown): string | undefined {
  if (typeof name !== "string") return "check takes the name first: check(name, condition)";
  if (holds instanceof Promise) return "check got a promise as its condition: await it";
  if (typeof holds === "function") return "check got a function as its condition: call it";
  if (typeof holds === "number" && typeof detail === "number")
    return "check does not compare two values: use check.equal(name, actual, expected)";
  return undefined;
}

/** Ends a scenario that cannot go on after a failed check. */
export class Stopped extends Error {
  /** What to do about it, where that is not to mend the server's answer. */
  constructor(readonly next?: string) {
    super();
  }
}

/** Ends a scenario that has nothing to check. */
export class Skipped extends Error {}
