import type { JsonObject } from "../../support/json.js";
import { InvalidRequest } from "../InvalidRequest.js";

/** Far beyond any real request, and well short of what overflows the stack when a field is echoed or stored. */
const MAX_DEPTH = 500;

export function checkNesting(body: JsonObject): void {
  for (const [param, value] of Object.entries(body)) {
    if (!deeperThan(value, MAX_DEPTH)) continue;
    throw new InvalidRequest(`Invalid '${param}': nested more than ${MAX_DEPTH} levels deep.`, { param });
  }
}

function deeperThan(value: unknown, levels: number): boolean {
  if (typeof value !== "object" || value === null) return false;
  return levels === 0 || Object.values(value).some((child) => deeperThan(child, levels - 1));
}
