import type { JsonObject } from "../../support/json.js";
import type { Call, PlainRoute } from "../Codec.js";

const USUAL_MODELS = ["gpt-4o", "gpt-4o-mini", "text-embedding-3-small"];

function model(id: string, { now }: Call): JsonObject {
  return { id, object: "model", created: now, owned_by: "system" };
}

export const modelRoutes: PlainRoute[] = [
  {
    kind: "plain",
    method: "GET",
    path: /\/models$/,
    answer: (call) => ({
      object: "list",
      data: [...new Set([...call.models(), ...USUAL_MODELS])].map((id) => model(id, call)),
    }),
  },
  {
    kind: "plain",
    method: "GET",
    path: /\/models\/(?<id>[^/]+)$/,
    answer: (call) => model(call.params.id ?? "", call),
  },
];
