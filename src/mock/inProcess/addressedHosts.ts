import type { Upstream } from "../recording/upstreams.js";
import { URL_VARIABLES } from "../../providers/environment.js";

/** Where the official SDKs go when their variable is not set. */
const SDK_DEFAULTS: Record<string, string> = {
  OPENAI_BASE_URL: "https://api.openai.com/v1",
  OPENAI_API_BASE: "https://api.openai.com/v1",
  ANTHROPIC_BASE_URL: "https://api.anthropic.com/v1",
  ANTHROPIC_API_URL: "https://api.anthropic.com/v1",
  GOOGLE_GEMINI_BASE_URL: "https://generativelanguage.googleapis.com",
};

const PROVIDER_NAMES: Record<string, string> = { GOOGLE_GEMINI: "gemini", GOOGLE_VERTEX: "vertexai", AWS: "bedrock" };

/** For each base URL variable that we replace, the host that a client which reads it meant to reach. */
export function upstreamsBehindVariables(env: NodeJS.ProcessEnv): Map<string, Upstream> {
  return new Map(
    Object.entries(URL_VARIABLES).flatMap(([variable, replaces]): [string, Upstream][] => {
      const url = env[variable] || SDK_DEFAULTS[variable];
      if (!url || !/^https?:\/\//.test(url) || !URL.canParse(url)) return [];
      const name =
        Object.entries(PROVIDER_NAMES).find(([start]) => variable.startsWith(start))?.[1] ??
        variable.replace(/_.*/, "").toLowerCase();
      return [[variable, { name, url: new URL(url), replaces }]];
    }),
  );
}
