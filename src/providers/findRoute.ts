import type { Headers } from "../support/Redactor.js";
import { anthropic } from "./anthropic/codec.js";
import type { Codec, Route } from "./Codec.js";
import { bedrock } from "./bedrock/codec.js";
import { gemini } from "./gemini/codec.js";
import { ollama } from "./ollama/codec.js";
import { openaiResponses } from "./openai-responses/codec.js";
import { openaiChat } from "./openai-chat/codec.js";

/** In the order in which their routes are tried. */
export const CODECS: Codec[] = [openaiResponses, gemini, bedrock, ollama, anthropic, openaiChat];

export interface FoundRoute {
  codec: Codec;
  route: Route;
  /** Still percent-encoded. */
  params: Record<string, string | undefined>;
}

/** A route is known by the end of its path, so any prefix works. */
export function findRoute(method: string, path: string, headers: Headers): FoundRoute | undefined {
  for (const codec of CODECS) {
    for (const route of codec.routes) {
      const match = route.method === method ? route.path.exec(path) : null;
      if (match && (route.accepts?.(headers) ?? true)) return { codec, route, params: match.groups ?? {} };
    }
  }
  return undefined;
}
