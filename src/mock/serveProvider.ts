import type { IncomingMessage, ServerResponse } from "node:http";
import { unescape } from "node:querystring";
import { modelsNamedIn } from "../fixtures/Library.js";
import type { Call, Codec } from "../providers/Codec.js";
import { CODECS, findRoute, type FoundRoute } from "../providers/findRoute.js";
import { InvalidRequest } from "../providers/InvalidRequest.js";
import { openaiChat } from "../providers/openai-chat/codec.js";
import { Seeded } from "../support/Seeded.js";
import { messageOf } from "../support/UserError.js";
import { explained, listOf } from "../support/wording.js";
import type { Address } from "./address.js";
import { answerChat } from "./answerChat.js";
import { answerEmbedding } from "./answerEmbedding.js";
import { describeRequest } from "./Exchange.js";
import type { Visit } from "./JournalEntry.js";
import type { MockState } from "./MockState.js";
import { failureOutgoing, jsonOutgoing, sendAtOnce, type Outgoing } from "./Outgoing.js";
import { ClientGone, parseBody, readBody } from "./readBody.js";
import { Refusal } from "./Refusal.js";

/** 2025-01-01, which the seed moves forward by that many seconds. */
const EPOCH = 1_735_689_600;

/** The one pipeline for every provider's routes. */
export async function serveProvider(
  state: MockState,
  address: Address,
  request: IncomingMessage,
  response: ServerResponse,
): Promise<void> {
  const visit = openVisit(state, address, request, response);
  const found = findRoute(visit.method, address.path, request.headers);
  visit.api = found?.codec.api;
  let outgoing: Outgoing;
  try {
    visit.bytes = await readBody(request).finally(() => state.journal.add(visit));
    if (!found) throw unknownRoute(visit);
    outgoing = answer(state, visit, address, found);
  } catch (error) {
    if (error instanceof ClientGone) return;
    outgoing = refuse(state, visit, found?.codec ?? openaiChat, error);
  }
  visit.status = outgoing.status;
  sendAtOnce(response, outgoing);
}

function openVisit(state: MockState, address: Address, request: IncomingMessage, response: ServerResponse): Visit {
  const visit: Visit = {
    serial: state.nextSerial(),
    timestamp: Date.now(),
    scope: state.scopeName(address.scope),
    context: address.context,
    method: request.method ?? "GET",
    url: address.query.size > 0 ? `${address.path}?${address.query.toString()}` : address.path,
    headers: request.headers,
    bytes: Buffer.alloc(0),
    status: 0,
  };
  state.open.add(visit);
  response.on("close", () => {
    if (!response.writableEnded) visit.aborted = true;
    state.open.delete(visit);
    state.emit("finished", visit);
  });
  return visit;
}

function answer(state: MockState, visit: Visit, address: Address, { codec, route, params }: FoundRoute): Outgoing {
  const { seed = 0 } = state.settings;
  const scope = state.scopes.get(visit.scope);
  const seeded = scope.seeded(seed, address.path, visit.bytes);
  const call: Call = {
    path: address.path,
    params: Object.fromEntries(Object.entries(params).map(([name, value]) => [name, value && unescape(value)])),
    query: address.query,
    headers: visit.headers,
    body: parseBody(visit.bytes),
    memory: state.scopes.memoryOf(scope),
    models: () => modelsNamedIn(scope.library(state.shared)),
    now: EPOCH + (Math.abs(seed) % 2 ** 24),
    id: (prefix, length) => seeded.id(prefix, length),
  };
  if (route.kind === "plain") return jsonOutgoing(200, route.answer(call));
  const exchange = { state, scope, visit, codec, call };
  return route.kind === "chat" ? answerChat(route, exchange) : answerEmbedding(route, exchange);
}

function unknownRoute(visit: Visit): Refusal {
  const message = explained(`The mock has no route for ${describeRequest(visit)}`, [
    ["it serves", listOf(CODECS.map(({ api }) => api))],
    ["next", "check the client's base URL, and the routes in docs/mock.md"],
  ]);
  return new Refusal("unknown_route", message);
}

function refuse(state: MockState, visit: Visit, codec: Codec, error: unknown): Outgoing {
  const { code, failure } = asRefusal(error);
  const message = state.redactor.text(failure.message);
  // The provider's words go to the client as they are; the test is also told which request they were about.
  const placed =
    code === "invalid_request" || code === "too_large" ? `Refused ${describeRequest(visit)}\n  ${message}` : message;
  visit.problem = { code, message: placed };
  state.scopes.get(visit.scope).report(visit.problem);
  const seeded = new Seeded(`${visit.scope}:${message}`);
  const outgoing = failureOutgoing({ ...failure, message }, codec, {
    id: (prefix, length) => seeded.id(prefix, length),
  });
  // SDKs retry some statuses, which would turn a clear refusal into a slow one.
  return { ...outgoing, headers: { ...outgoing.headers, "x-should-retry": "false", "x-tableread-error": code } };
}

function asRefusal(error: unknown): Refusal {
  if (error instanceof Refusal) return error;
  if (error instanceof InvalidRequest) return new Refusal("invalid_request", error.message, error.failure);
  return new Refusal(
    "internal_error",
    `tableread failed on this request, which is a bug. Please report it: ${messageOf(error)}`,
  );
}
