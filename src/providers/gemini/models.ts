import type { JsonObject } from "../../support/json.js";
import type { Call } from "../Codec.js";
import { isVertex, modelOf } from "./target.js";

const USUAL_MODELS = [
  "gemini-2.5-flash",
  "gemini-2.5-flash-lite",
  "gemini-2.5-pro",
  "gemini-3-flash-preview",
  "gemini-embedding-001",
];

const CHAT_MODEL = {
  inputTokenLimit: 1_048_576,
  outputTokenLimit: 65_536,
  supportedGenerationMethods: ["generateContent", "countTokens"],
};

const EMBEDDING_MODEL = {
  inputTokenLimit: 2048,
  outputTokenLimit: 1,
  supportedGenerationMethods: ["embedContent", "countTokens"],
};

export function listModels(call: Call): unknown {
  const models = [...new Set([...USUAL_MODELS, ...call.models()])].map((model) => describe(model, call));
  return isVertex(call) ? { publisherModels: models } : { models };
}

/** The mock answers for any model, so it describes any. */
export function getModel(call: Call): unknown {
  return describe(modelOf(call), call);
}

function describe(model: string, call: Call): JsonObject {
  if (isVertex(call)) return { name: `publishers/google/models/${model}`, versionId: "default" };
  const abilities = model.includes("embedding") ? EMBEDDING_MODEL : CHAT_MODEL;
  return { name: `models/${model}`, version: "001", displayName: model, description: model, ...abilities };
}
