import { InvalidRequest } from "../InvalidRequest.js";
import { requiredString } from "../shared/fields.js";

export function requiredToolName(value: unknown, at: string): string {
  return requiredMatch(value, at, /^[a-zA-Z0-9_-]{1,64}$/);
}

export function requiredToolUseId(value: unknown, at: string): string {
  return requiredMatch(value, at, /^[a-zA-Z0-9_.:-]{1,64}$/);
}

function requiredMatch(value: unknown, at: string, pattern: RegExp): string {
  const text = requiredString(value, at);
  if (pattern.test(text)) return text;
  throw new InvalidRequest(`Value '${text}' at '${at}' failed to satisfy constraint: it must match ${pattern.source}`);
}
