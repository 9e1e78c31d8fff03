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
  const check = (name: string, holds: unknown, detail?: string): boolean => {
    assertions.push({ name, passed: Boolean(holds), ...(!holds && detail !== undefined && { detail }) });
    return Boolean(holds);
  };
  const equal: Check["equal"] = (name, actual, expected) =>
    check(name, isDeepStrictEqual(actual, expected), `expected ${shown(expected)}\ngot ${shown(actual)}`);
  return Object.assign(check, { equal });
}

/** Ends a scenario that cannot go on after a failed check. */
export class Stopped extends Error {}

/** Ends a scenario that has nothing to check. */
export class Skipped extends Error {}
