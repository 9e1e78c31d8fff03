import { inputTokens } from "../../conversation/tokens.js";
import type { JsonObject } from "../../support/json.js";
import type { Call, PlainRoute } from "../Codec.js";
import { InvalidRequest } from "../InvalidRequest.js";
import { objectsOrNone, stringOr } from "../shared/fields.js";
import { readContext } from "./context.js";
import { decodeRequest } from "./decode.js";
import { itemPage } from "./page.js";
import { deleteItems } from "./store/items.js";
import { deleteResponse, findResponse, findThread } from "./store/responses.js";

const RESPONSE = /\/responses\/(?<id>[^/]+)$/;

export const responseRoutes: PlainRoute[] = [
  { kind: "plain", method: "POST", path: /\/responses\/input_tokens$/, answer: countTokens },
  { kind: "plain", method: "GET", path: /\/responses\/(?<id>[^/]+)\/input_items$/, answer: listInput },
  { kind: "plain", method: "GET", path: RESPONSE, answer: retrieve },
  { kind: "plain", method: "DELETE", path: RESPONSE, answer: remove },
];

function countTokens(call: Call): unknown {
  const request = decodeRequest(call.body, stringOr(call.body.model), readContext(call));
  return { object: "response.input_tokens", input_tokens: inputTokens(request) };
}

function listInput({ memory, query, params: { id = "" } }: Call): unknown {
  const thread = findThread(memory, id);
  if (!thread) throw notFound(id);
  return itemPage(thread.input, query);
}

function retrieve(call: Call): unknown {
  const response = requireResponse(call);
  if (call.query.get("stream") !== "true") return response;
  throw new InvalidRequest("The mock cannot stream a stored response again. Retrieve it without 'stream'.", {
    param: "stream",
  });
}

function remove(call: Call): unknown {
  const { id, output, conversation } = requireResponse(call);
  // Items in a conversation outlive their response.
  if (!conversation) deleteItems(call.memory, objectsOrNone(output));
  deleteResponse(call.memory, stringOr(id));
  return { id, object: "response.deleted", deleted: true };
}

function requireResponse({ memory, params: { id = "" } }: Call): JsonObject {
  const stored = findResponse(memory, id);
  if (!stored) throw notFound(id);
  return stored.response;
}

function notFound(id: string): InvalidRequest {
  return new InvalidRequest(`Response with id '${id}' not found.`, { status: 404 });
}
