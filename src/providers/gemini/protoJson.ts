import type { JsonObject } from "../../support/json.js";
import type { Call } from "../Codec.js";
import { InvalidRequest } from "../InvalidRequest.js";
import { optionalNumber, requiredObject } from "../shared/fields.js";

// Readers for the JSON form of protocol buffers, which has several spellings for most things.

export function bodyOf({ body }: Call): JsonObject {
  return fieldsOf(body, "body");
}

/** A message's own fields under their camelCase names. Null means unset, for a field and for the message. */
export function fieldsOf(value: unknown, at: string): JsonObject {
  const entries = Object.entries(requiredObject(value ?? {}, at)).filter(([, field]) => field !== null);
  return Object.fromEntries(entries.map(([name, field]) => [camelCase(name), field]));
}

function camelCase(name: string): string {
  return name.replace(/_([a-z]|$)/g, (_, letter: string) => letter.toUpperCase());
}

/** One item may stand where a list is expected. */
export function repeated(value: unknown): unknown[] {
  return value === undefined ? [] : Array.isArray(value) ? value : [value];
}

/** A number may be written as a string. */
export function numeric(value: unknown): unknown {
  return typeof value === "string" && value.trim() !== "" && Number.isFinite(Number(value)) ? Number(value) : value;
}

/** Zero is how some clients leave a count unset. */
export function optionalCount(value: unknown, at: string, maximum?: number): number | undefined {
  const count = optionalNumber(numeric(value), at, 0, maximum);
  if (count === undefined || Number.isInteger(count)) return count || undefined;
  throw new InvalidRequest(`Invalid value at '${at}': expected a whole number, but got ${count} instead.`);
}

/** An enum is written as its name in any case, or as its place in `names`, counted from 1. */
export function enumValue<Name extends string>(value: unknown, names: readonly Name[]): Name | undefined {
  if (typeof value === "number") return names[value - 1];
  return typeof value === "string" ? names.find((name) => name === value.toLowerCase()) : undefined;
}
