import type { JsonObject } from "../../support/json.js";
import type { Headers } from "../../support/Redactor.js";
import type { Call, PlainRoute } from "../Codec.js";

const USUAL_MODELS = ["claude-sonnet-4-5", "claude-haiku-4-5"];

/** OpenAI has the same paths. */
const accepts = (headers: Headers): boolean => "anthropic-version" in headers;

function model(id: string, { now }: Call): JsonObject {
  return { type: "model", id, display_name: id, created_at: new Date(now * 1000).toISOString() };
}

function list(call: Call): JsonObject {
  const ids = [...new Set([...call.models(), ...USUAL_MODELS])];
  return { data: ids.map((id) => model(id, call)), has_more: false, first_id: ids[0], last_id: ids.at(-1) };
}

export const modelRoutes: PlainRoute[] = [
  { kind: "plain", method: "GET", path: /\/models$/, accepts, answer: list },
  {
    kind: "plain",
    method: "GET",
    path: /\/models\/(?<id>[^/]+)$/,
    accepts,
    answer: (call) => model(call.params.id ?? "", call),
  },
];
