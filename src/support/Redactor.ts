import { unescape } from "node:querystring";
import { isObject } from "./json.js";

export const REDACTED = "[REDACTED]";

/** The key that apps get in place of a real one. It is no secret, and seeing it in a log tells that the swap worked. */
export const DUMMY_KEY = "tableread-dummy-key";

/** Not in the middle of a token, such as a signature. After an escaped line break is not the middle. */
const START = String.raw`(?:(?<![\w+-])|(?<=\\[nrt]))`;

const KEY_PATTERNS = new RegExp(
  [
    String.raw`-----BEGIN [A-Z ]*PRIVATE KEY-----[^-]{0,8192}(?:-----END [A-Z ]*PRIVATE KEY-----)?`,
    String.raw`${START}(?:sk-(?=[\w-]{0,200}[\dA-Z])[\w-]{20,}`,
    String.raw`(?:gsk_|xai-|pplx-|hf_|ghp_|gho_|github_pat_|sk_live_)\w{20,}`,
    String.raw`AIza[\w-]{35}`,
    String.raw`(?:AKIA|ASIA)[A-Z0-9]{16}\b`,
    String.raw`ya29\.[\w.-]{20,}`,
    String.raw`eyJ[\w-]{8,}\.eyJ[\w-]{8,}\.[\w-]{8,})`,
    String.raw`(?<=\bBearer )(?!${DUMMY_KEY})(?=[\w.~+/-]{0,200}\d)[\w.~+/-]{16,}=*`,
    String.raw`(?<=://[^\s:/@"]{0,64}:)[^\s/@"\\]{16,256}(?=@)`,
  ].join("|"),
  "g",
);

/** Less of a secret than this gives little away, and could be an ordinary word. */
const MIN_PIECE = 8;

const SECRET_HEADER =
  /auth|cookie|(?:key|token)(?:$|-id|-value)|jwt|(?<!allow-)credential|secret|password|signature|organi[sz]ation|project|portkey-config/i;
const SECRET_QUERY = /([?&](?:code|[\w.-]*(?:key|token|secret|password|signature|credential|sig|auth|jwt))=)[^&#]*/gi;
const URL_PASSWORD = /:\/\/[^\s:/@]*:([^\s/@]+)@/;
const SECRET_VARIABLE = /(?:KEY|TOKEN|SECRET|PASSWORD|PASSWD|CREDENTIALS?)S?(?:_|$)/i;

export type Headers = Record<string, string | string[] | undefined>;

/** The values of the variables whose names say that they hold a secret, and the passwords in any one's URL. */
export function secretsIn(env: Record<string, string | undefined>, minimumLength: number): string[] {
  return Object.entries(env).flatMap(([name, value]) =>
    [SECRET_VARIABLE.test(name) ? value : undefined, URL_PASSWORD.exec(value ?? "")?.[1]].flatMap((secret) =>
      secret && secret.length >= minimumLength && secret !== DUMMY_KEY ? [secret] : [],
    ),
  );
}

/** The credentials that a request carries. Short ones are left out, as they could be ordinary words in a body. */
export function credentialsIn(headers: Headers, url: string): string[] {
  const values = Object.entries(headers).flatMap(([name, value]) =>
    SECRET_HEADER.test(name) && !name.startsWith(":") ? String(value).split(/[;,] ?/) : [],
  );
  const bare = values.map((value) => value.replace(/^(?:Bearer|Basic|Token) |^[\w.-]{1,40}=(?=[^=])/i, ""));
  const inQuery = Array.from(url.matchAll(SECRET_QUERY), ([whole, name = ""]) => unescape(whole.slice(name.length)));
  const passwords = values
    .filter((value) => /^Basic /i.test(value))
    .map((value) =>
      Buffer.from(value.slice("Basic ".length), "base64")
        .toString()
        .replace(/^[^:]*:/, ""),
    );
  return [...bare, ...passwords, ...inQuery].filter((value) => value.length >= 16 && value !== DUMMY_KEY);
}

/** Removes known secrets and well-known key patterns. Field names decide nothing in a body: replies hold `token` too. */
export class Redactor {
  private readonly secrets: string[];

  constructor(private readonly given: string[] = []) {
    // A log shows a secret of several lines one line at a time.
    const lines = given.flatMap((text) => text.split(/\r?\n/)).filter((line) => line.length >= MIN_PIECE);
    const spellings = [...given, ...lines].flatMap((text) => [
      text,
      JSON.stringify(text).slice(1, -1),
      encodeURIComponent(text),
    ]);
    this.secrets = [...new Set(spellings)].toSorted((a, b) => b.length - a.length);
  }

  /** One that also knows these. */
  with(secrets: string[]): Redactor {
    const unknown = [...new Set(secrets)].filter((secret) => !this.given.includes(secret));
    return unknown.length === 0 ? this : new Redactor([...this.given, ...unknown]);
  }

  /** Where the secrets of a text are: from and to, in order, and not overlapping. */
  spans(text: string): [number, number][] {
    const found = Array.from(text.matchAll(KEY_PATTERNS), (match): [number, number] => [
      match.index,
      match.index + match[0].length,
    ]);
    for (const secret of this.secrets) {
      for (let at = text.indexOf(secret); at >= 0; at = text.indexOf(secret, at + secret.length))
        found.push([at, at + secret.length]);
    }
    const spans: [number, number][] = [];
    for (const [from, to] of found.toSorted(([a], [b]) => a - b)) {
      const last = spans.at(-1);
      if (last && from < last[1]) last[1] = Math.max(last[1], to);
      else spans.push([from, to]);
    }
    return spans;
  }

  text(text: string): string {
    const rest = this.secrets
      .reduce((left, secret) => left.replaceAll(secret, REDACTED), text)
      .replace(KEY_PATTERNS, REDACTED);
    if (this.secrets.length === 0 || !rest.includes("…")) return rest;
    return rest
      .split(/("?…)/)
      .map((piece, index, all) => (index % 2 === 0 && index < all.length - 1 ? this.cutOff(piece) : piece))
      .join("");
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

  /** Our messages shorten long text with "…", which may fall inside a secret. */
  private cutOff(text: string): string {
    for (const secret of this.secrets) {
      const start = text.lastIndexOf(secret.slice(0, MIN_PIECE));
      if (start >= 0 && secret.startsWith(text.slice(start))) return text.slice(0, start) + REDACTED;
    }
    return text;
  }

  url(url: string): string {
    return this.text(url.replace(SECRET_QUERY, `$1${REDACTED}`));
  }
}
