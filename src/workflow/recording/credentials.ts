import type { Entry } from "../../recordings/Entry.js";
import { redactStream } from "../../recordings/redactStream.js";
import { isObject } from "../../support/json.js";
import { REDACTED, type Redactor } from "../../support/Redactor.js";

/** No bare "key" or "token": an idempotency key and a page token are what a recording has to assert. */
const FIELD =
  /(?:password|passwd|secret|authorization|(?:api|access|private|secret)[-_]?key|(?:access|refresh|auth|api|bearer|session)[-_]?token)$/i;

/** The credentials in a JSON value, by their fields' names. A short one could be an ordinary word elsewhere. */
export function credentialsWithin(value: unknown): string[] {
  if (typeof value !== "object" || value === null) return [];
  return Object.entries(value).flatMap(([key, item]: [string, unknown]) =>
    typeof item === "string" && FIELD.test(key)
      ? (/^(?:(?:Bearer|Basic|Token) )?(\S{16,})$/i.exec(item)?.slice(1) ?? [])
      : credentialsWithin(item),
  );
}

/** For a tool's config, which is never replayed, so that a credential of any length can go. */
export function withoutCredentials(config: unknown): unknown {
  if (Array.isArray(config)) return config.map(withoutCredentials);
  if (!isObject(config)) return config;
  return Object.fromEntries(
    Object.entries(config).map(([key, item]) => [
      key,
      typeof item === "string" && (FIELD.test(key) || (key === "token" && item.length >= 16))
        ? REDACTED
        : withoutCredentials(item),
    ]),
  );
}

export function redactModelCall(entry: Entry, redactor: Redactor): Entry {
  const { request, response } = entry;
  return {
    ...entry,
    request: { ...request, body: redactor.value(request.body) },
    response: { ...response, body: response.body && redactStream(response.body, redactor) },
  };
}
