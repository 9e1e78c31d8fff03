const SECRET_FIELD = /(?:key|token|secret|password|passwd|credential|authorization)s?$/i;
const MAX_DEPTH = 32;

/** Shorter values would blank out ordinary words. A password is worth that risk sooner. */
const MIN_LENGTH = 8;
const MIN_PASSWORD_LENGTH = 4;

/** The texts under fields that are named like credentials. For configs and admin calls, never for a model's replies. */
export function secretsInValue(value: unknown, field = "", depth = 0): string[] {
  if (typeof value === "string")
    return SECRET_FIELD.test(field) && value.length >= (/passw/i.test(field) ? MIN_PASSWORD_LENGTH : MIN_LENGTH)
      ? [value]
      : [];
  if (typeof value !== "object" || value === null || depth > MAX_DEPTH) return [];
  // What is in a list, or in a map of "keys", is named by the field above it.
  const inherits = Array.isArray(value) || (SECRET_FIELD.test(field) && /s$/i.test(field));
  return Object.entries(value).flatMap(([key, item]) =>
    secretsInValue(item, inherits && !SECRET_FIELD.test(key) ? field : key, depth + 1),
  );
}
