import { isObject } from "./json.js";

const VARIABLE = /\$\{([A-Za-z_]\w*)\}/g;

export function variablesIn(text: string): string[] {
  return Array.from(text.matchAll(VARIABLE), ([, name = ""]) => name);
}

/** Replaces each `${NAME}`, at any depth. Commands need no such step: their shell does it, and keeps the value from being run. */
export function expand<Value>(value: Value, env: NodeJS.ProcessEnv): Value;
export function expand(value: unknown, env: NodeJS.ProcessEnv): unknown {
  if (typeof value === "string") return value.replace(VARIABLE, (_match, name: string) => env[name] ?? "");
  if (Array.isArray(value)) return value.map((item: unknown) => expand(item, env));
  if (!isObject(value) || value instanceof Date) return value;
  return Object.fromEntries(Object.entries(value).map(([key, item]) => [key, expand(item, env)]));
}
