import type { Headers } from "../../support/Redactor.js";
import type { ChatRoute, Codec, PlainRoute } from "../Codec.js";
import { countTokens } from "./countTokens.js";
import { decode } from "./decode.js";
import { batchEmbedContents, embedContent, predict } from "./embeddings.js";
import { stream, whole } from "./encode.js";
import { errorBody } from "./error.js";
import { getModel, listModels } from "./models.js";
import { createParser } from "./parse.js";
import { modelOf, versionOf } from "./target.js";

/** Vertex predicts images and more on the same method, in other shapes. */
const TEXT_EMBEDDING_MODEL = "(?!multimodal)(?=[^/]*embedding)[^/]+";

function methodPath(method: string, model = "[^/]+"): RegExp {
  return new RegExp(`/(?:models|tunedModels|endpoints)/(?<model>${model})(?::|%3[Aa])${method}$`);
}

function chatRoute(method: string, streamed: boolean): ChatRoute {
  return {
    kind: "chat",
    method: "POST",
    path: methodPath(method),
    toolCallId: (call) => ((versionOf(modelOf(call)) ?? 3) >= 3 ? call.id("", 8) : ""),
    decode: (call) => decode(call, streamed),
    whole,
    stream,
  };
}

function modelRoutes(prefix: string, accepts?: (headers: Headers) => boolean): PlainRoute[] {
  const route = { kind: "plain", method: "GET", accepts } as const;
  return [
    { ...route, path: new RegExp(`/${prefix}/models$`), answer: listModels },
    { ...route, path: new RegExp(`/${prefix}/models/(?<model>[^/]+)$`), answer: getModel },
  ];
}

export const gemini: Codec = {
  api: "gemini",
  error: (failure) => ({ body: errorBody(failure) }),
  createParser,
  routes: [
    chatRoute("generateContent", false),
    chatRoute("streamGenerateContent", true),
    { kind: "plain", method: "POST", path: methodPath("countTokens"), answer: countTokens },
    { kind: "embedding", method: "POST", path: methodPath("embedContent"), ...embedContent },
    { kind: "embedding", method: "POST", path: methodPath("batchEmbedContents"), ...batchEmbedContents },
    { kind: "embedding", method: "POST", path: methodPath("predict", TEXT_EMBEDDING_MODEL), ...predict },
    ...modelRoutes("(?:v1beta|v1alpha|publishers/google)"),
    // OpenAI and Anthropic list their models on this path too.
    ...modelRoutes("v1", (headers) => headers["x-goog-api-key"] !== undefined),
  ],
};
