import { InvalidRequest } from "../InvalidRequest.js";

/** A request's value as JSON text. JSON.parse reads deeper nesting than JSON.stringify can write. */
export function jsonText(value: unknown, param: string): string {
  try {
    return JSON.stringify(value);
  } catch {
    throw new InvalidRequest(`Invalid '${param}': the value is nested too deeply.`, { param });
  }
}
