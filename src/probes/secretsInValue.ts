import { isObject } from "../support/json.js";
import { DUMMY_KEY } from "../support/Redactor.js";

/** Also with a number after it, as in OPENAI_KEY_2. */
const SECRET_FIELD =
  /(?:key|token|secret|password|passwd|passphrase|(?<![a-z])pass|credential|authorization|cookie|jwt)s?[_-]?\d*$/i;
const MAX_DEPTH = 32;

/** Shorter values would blank out ordinary words. A password is worth that risk sooner. */
const MIN_LENGTH = 8;
const MIN_PASSWORD_LENGTH = 4;

/** The second is what a failed login leaves in a header. */
const NO_SECRETS = [DUMMY_KEY, "undefined"];

/** In a map of "keys", a name like this is the key itself, and no label. */
const GENERATED = /^(?=.*\d)\S{16,}$/;

export function isSecretField(name: string): boolean {
  return SECRET_FIELD.test(name);
}

/** The texts under fields that are named like credentials. For configs and admin calls, never for a model's replies. */
export function secretsInValue(value: unknown, field = "", depth = 0): string[] {
  const isPassword = /passw/i.test(field);
  // YAML reads a password of digits as a number. Under "tokens", a number is a count.
  if (typeof value === "string" || (typeof value === "number" && isPassword)) {
    const text = String(value).replace(/^(?:Bearer|Basic) /, "");
    const isLongEnough = text.length >= (isPassword ? MIN_PASSWORD_LENGTH : MIN_LENGTH);
    return isSecretField(field) && isLongEnough && !NO_SECRETS.includes(text) ? [text] : [];
  }
  if (typeof value !== "object" || value === null || depth > MAX_DEPTH) return [];
  // What is in a list, or in a map of "keys", is named by the field above it.
  const inherits = Array.isArray(value) || (isSecretField(field) && /s$/i.test(field));
  return Object.entries(value).flatMap(([key, item]) => {
    const isKey = inherits && GENERATED.test(key);
    const name = inherits && !isSecretField(key) && !(isKey && isObject(item)) ? field : key;
    return [...(isKey ? [key] : []), ...secretsInValue(item, name, depth + 1)];
  });
}
