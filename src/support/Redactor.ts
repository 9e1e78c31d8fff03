import { isObject } from "./json.js";

export const REDACTED = "[REDACTED]";

/** The key that apps get in place of a real one. It is no secret, and seeing it in a log tells that the swap worked. */
export const DUMMY_KEY = "tableread-dummy-key";

const KEY_PATTERNS = new RegExp(
  [
    String.raw`\bsk-(?=[\w-]{0,200}[\dA-Z])[\w-]{20,}`,
    String.raw`\b(?:gsk_|xai-|pplx-|hf_|ghp_|gho_|github_pat_|sk_live_)\w{20,}`,
    String.raw`\bAIza[\w-]{35}`,
    String.raw`\b(?:AKIA|ASIA)[A-Z0-9]{16}\b`,
    String.raw`\bya29\.[\w.-]{20,}`,
    String.raw`(?<![\w-])eyJ[\w-]{8,}\.eyJ[\w-]{8,}\.[\w-]{8,}`,
    String.raw`(?<=\bBearer )(?!${DUMMY_KEY})(?=[\w.~+/-]{0,200}\d)[\w.~+/-]{16,}=*`,
    String.raw`(?<=://[^\s:/@"]{0,64}:)[^\s/@"]{1,256}(?=@)`,
  ].join("|"),
  "g",
);

const SECRET_HEADER = /auth|cookie|key$|token$|secret|password|signature|organi[sz]ation|project/i;
const SECRET_QUERY = /([?&][\w.-]*(?:key|token|secret|password|signature|credential|sig)=)[^&#]*/gi;
const SECRET_VARIABLE = /(?:KEY|TOKEN|SECRET|PASSWORD|PASSWD|CREDENTIALS?)S?(?:_|$)/i;

export type Headers = Record<string, string | string[] | undefined>;

/** The values of the variables whose names say that they hold a secret. */
export function secretsIn(env: Record<string, string | undefined>, minimumLength: number): string[] {
  return Object.entries(env).flatMap(([name, value]) =>
    value && value.length >= minimumLength && value !== DUMMY_KEY && SECRET_VARIABLE.test(name) ? [value] : [],
  );
}

/** Removes known secrets and well-known key patterns. Field names decide nothing in a body: replies hold `token` too. */
export class Redactor {
  private readonly secrets: string[];

  constructor(secrets: string[] = []) {
    const spellings = secrets.flatMap((text) => [text, JSON.stringify(text).slice(1, -1), encodeURIComponent(text)]);
    this.secrets = [...new Set(spellings)].toSorted((a, b) => b.length - a.length);
  }

  text(text: string): string {
    return this.secrets
      .reduce((rest, secret) => rest.replaceAll(secret, REDACTED), text)
      .replace(KEY_PATTERNS, REDACTED);
  }

  /** A copy of a JSON value with every string redacted. */
  value<Value>(value: Value): Value;
  value(value: unknown): unknown {
    if (typeof value === "string") return this.text(value);
    if (Array.isArray(value)) return value.map((item: unknown) => this.value(item));
    if (!isObject(value)) return value;
    return Object.fromEntries(Object.entries(value).map(([key, item]) => [this.text(key), this.value(item)]));
  }

  headers(headers: Headers): Record<string, string> {
    return Object.fromEntries(
      Object.entries(headers).map(([name, value]) => [
        name,
        SECRET_HEADER.test(name) ? REDACTED : this.text([value ?? ""].flat().join(", ")),
      ]),
    );
  }

  url(url: string): string {
    return this.text(url.replace(SECRET_QUERY, `$1${REDACTED}`));
  }
}
