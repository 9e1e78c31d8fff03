import { DUMMY_KEY, type Headers } from "../../support/Redactor.js";
import { UserError } from "../../support/UserError.js";

/** Somewhere that the user, or the client itself, chose to send requests. */
export interface Upstream {
  name: string;
  url: URL;
  /** The start of a request's path that `url` already stands for. */
  replaces?: string;
}

/** Each provider's variable, and the header that its key goes in. */
const KEYS: Record<string, [variables: string[], header: string]> = {
  openai: [["OPENAI_API_KEY"], "authorization"],
  azure: [["AZURE_OPENAI_API_KEY"], "api-key"],
  anthropic: [["ANTHROPIC_API_KEY"], "x-api-key"],
  gemini: [["GEMINI_API_KEY", "GOOGLE_API_KEY", "GOOGLE_GENERATIVE_AI_API_KEY"], "x-goog-api-key"],
  vertexai: [["GOOGLE_API_KEY"], "x-goog-api-key"],
  bedrock: [["AWS_BEARER_TOKEN_BEDROCK"], "authorization"],
};

/** A vendor's own host gets that vendor's key, whatever name the upstream goes by. */
const VENDOR_HOSTS =
  /(?:^|\.)(openai|anthropic|openrouter|groq|deepseek|mistral|together|fireworks|perplexity|cerebras|x)\.(?:com|ai|xyz)$/;
const CLOUD_HOSTS: [RegExp, string][] = [
  [/\.azure\.com$/, "azure"],
  [/^generativelanguage\.googleapis\.com$/, "gemini"],
  [/aiplatform\.googleapis\.com$/, "vertexai"],
  [/^bedrock-runtime.*\.amazonaws\.com$/, "bedrock"],
];

const CREDENTIALS = ["authorization", "x-api-key", "api-key", "x-goog-api-key"];
const NOT_FORWARDED =
  /^(?::|x-aimock-|x-tableread-|sec-|proxy-|(?:host|connection|keep-alive|te|upgrade|expect|transfer-encoding|content-length|content-encoding|accept-encoding|origin|referer|x-test-id)$)/;

export function namedUpstreams(providers: Record<string, string> = {}): Map<string, Upstream> {
  return new Map(
    Object.entries(providers).map(([name, url]) => {
      if (URL.canParse(url) && /^https?:$/.test(new URL(url).protocol)) return [name, { name, url: new URL(url) }];
      throw new UserError(
        `The upstream for "${name}" is not an http or https URL. Give one such as https://api.openai.com.`,
      );
    }),
  );
}

/** The name under which a request's provider is known to `--provider-<name>`. */
export function providerOf(api: string, url: string): string {
  if (api === "gemini") return /\/(?:projects|publishers)\//.test(url) ? "vertexai" : api;
  if (!api.startsWith("openai")) return api;
  if (/\/deployments\/|[?&]api-version=/.test(url)) return "azure";
  return url.startsWith("/api/v1/") ? "openrouter" : "openai";
}

/** The upstream's path and the request's may overlap, as in `/api/v1` and `/v1/chat/completions`. */
export function upstreamPath({ url, replaces }: Upstream, requested: string, key: string | undefined): string {
  const [whole = "", query = ""] = requested.split(/\?(.*)/s);
  const path = replaces && whole.startsWith(replaces) ? whole.slice(replaces.length) : whole;
  const base = url.pathname.split("/").filter(Boolean);
  const rest = path.split("/").filter(Boolean);
  const overlap =
    [...base.keys(), base.length].find((start) =>
      base.slice(start).every((segment, index) => segment === rest[index]),
    ) ?? 0;
  const search = new URLSearchParams(
    [...url.searchParams, ...new URLSearchParams(query)].filter(([name]) => name !== "testId"),
  );
  if (key && search.get("key") === DUMMY_KEY) search.delete("key");
  return `/${[...base.slice(0, overlap), ...rest].join("/")}${search.size > 0 ? `?${search.toString()}` : ""}`;
}

/** The caller's headers. Where it sent no key or our dummy, the environment's key for this upstream goes in. */
export function upstreamHeaders(
  upstream: Upstream,
  sent: Headers,
  url: string,
  env: NodeJS.ProcessEnv,
): { headers: Record<string, string>; key?: string } {
  const headers = Object.fromEntries(
    Object.entries(sent).flatMap(([name, value]) =>
      NOT_FORWARDED.test(name) || value === undefined ? [] : [[name, String(value)]],
    ),
  );
  const dummies = CREDENTIALS.filter((name) => headers[name]?.includes(DUMMY_KEY));
  const hasOwn =
    CREDENTIALS.some((name) => headers[name] && !dummies.includes(name)) ||
    (/[?&]key=/.test(url) && !url.includes(DUMMY_KEY));
  const { hostname } = upstream.url;
  const vendor =
    VENDOR_HOSTS.exec(hostname)?.[1]?.replace(/^x$/, "xai") ??
    CLOUD_HOSTS.find(([host]) => host.test(hostname))?.[1] ??
    upstream.name;
  const [variables, usualHeader] = (Object.hasOwn(KEYS, vendor) ? KEYS[vendor] : undefined) ?? [
    [`${vendor.toUpperCase().replaceAll("-", "_")}_API_KEY`],
    "authorization",
  ];
  const key = hasOwn ? undefined : variables.map((name) => env[name]).find((value) => value && value !== DUMMY_KEY);
  if (key ?? hasOwn) for (const name of dummies) delete headers[name];
  const header = dummies.includes(usualHeader) ? usualHeader : (dummies[0] ?? usualHeader);
  if (key) headers[header] = header === "authorization" ? `Bearer ${key}` : key;
  return { headers: { ...headers, "accept-encoding": "identity" }, key };
}
