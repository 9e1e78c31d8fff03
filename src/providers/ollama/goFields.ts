import type { JsonObject } from "../../support/json.js";
import { InvalidRequest } from "../InvalidRequest.js";
import { requiredObject, requiredString } from "../shared/fields.js";

// Ollama reads JSON as Go does: keys in any case, null or a missing key as an empty value, and no other type.

export function struct(value: unknown, at: string): JsonObject {
  const entries = Object.entries(requiredObject(value ?? {}, at));
  return Object.fromEntries(entries.map(([key, item]) => [key.toLowerCase(), item]));
}

export function text(value: unknown, at: string): string {
  return requiredString(value ?? "", at);
}

export function flag(value: unknown, at: string): boolean | undefined {
  if (value === undefined || value === null) return undefined;
  if (typeof value === "boolean") return value;
  throw new InvalidRequest(`Invalid type for '${at}': expected true or false.`);
}

export function requiredModel(value: unknown): string {
  const model = text(value, "model");
  if (model === "") throw new InvalidRequest("model is required");
  return model;
}
