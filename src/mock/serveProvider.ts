import { unescape } from "node:querystring";
import { modelsNamedIn } from "../fixtures/Library.js";
import type { Call } from "../providers/Codec.js";
import { CODECS, findRoute, type FoundRoute } from "../providers/findRoute.js";
import { openaiChat } from "../providers/openai-chat/codec.js";
import { explained, listOf } from "../support/wording.js";
import type { Address } from "./address.js";
import { answerChat } from "./answerChat.js";
import { answerEmbedding } from "./answerEmbedding.js";
import { deliver, type Timing } from "./delivery/deliver.js";
import { timingOf } from "./delivery/timingOf.js";
import { describeRequest, type Exchange } from "./Exchange.js";
import type { HttpRequest, HttpResponse } from "./http.js";
import type { Visit } from "./JournalEntry.js";
import type { MockState } from "./MockState.js";
import { jsonOutgoing, type Outgoing } from "./Outgoing.js";
import { parseBody } from "./parseBody.js";
import { ClientGone, readBody } from "./readBody.js";
import { Refusal } from "./Refusal.js";
import { refuse } from "./refuse.js";

/** 2025-01-01, which the seed moves forward by that many seconds. */
const EPOCH = 1_735_689_600;

/** The one pipeline for every provider's routes. */
export async function serveProvider(
  state: MockState,
  address: Address,
  request: HttpRequest,
  response: HttpResponse,
): Promise<void> {
  const visit = openVisit(state, address, request, response);
  const found = findRoute(visit.method, address.path, request.headers);
  visit.api = found?.codec.api;
  let outgoing: Outgoing;
  let timing: Timing = {};
  try {
    try {
      visit.bytes = await readBody(request);
    } finally {
      state.journal.add(visit);
    }
    if (!found) throw unknownRoute(visit);
    const { route } = found;
    const exchange = openExchange(state, visit, address, found);
    if (route.kind === "plain") {
      outgoing = jsonOutgoing(200, route.answer(exchange.call));
    } else {
      outgoing = route.kind === "chat" ? answerChat(route, exchange) : answerEmbedding(route, exchange);
      timing = timingOf(outgoing, exchange);
    }
  } catch (error) {
    if (error instanceof ClientGone) return;
    outgoing = refuse(state, visit, found?.codec ?? openaiChat, error);
  }
  if (!state.open.has(visit)) return;
  visit.status = outgoing.status;
  await deliver(response, outgoing, timing);
  visit.sent = true;
}

function openVisit(state: MockState, address: Address, request: HttpRequest, response: HttpResponse): Visit {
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
    if (!visit.sent && !visit.interrupted) visit.aborted = true;
    state.finish(visit);
  });
  return visit;
}

function openExchange(state: MockState, visit: Visit, address: Address, { codec, params }: FoundRoute): Exchange {
  const scope = state.scopes.get(visit.scope);
  const settings = scope.settings ?? state.settings;
  const { seed = 0 } = settings;
  const body = parseBody(visit.bytes);
  visit.isJson = true;
  const seeded = scope.seeded(seed, address.path, visit.bytes);
  const call: Call = {
    path: address.path,
    params: Object.fromEntries(Object.entries(params).map(([name, value]) => [name, value && unescape(value)])),
    query: address.query,
    headers: visit.headers,
    body,
    memory: state.scopes.memoryOf(scope),
    models: () => modelsNamedIn(scope.library(state.shared)),
    now: EPOCH + (Math.abs(seed) % 2 ** 24),
    id: (prefix, length) => seeded.id(prefix, length),
  };
  return { state, scope, settings, visit, codec, call, chance: seeded.fork("chance") };
}

function unknownRoute(visit: Visit): Refusal {
  const message = explained(`The mock has no route for ${describeRequest(visit)}`, [
    ["it serves", `chat and embeddings for ${listOf(CODECS.map(({ api }) => api).toSorted())}`],
    ["next", "check the client's base URL, and the routes in docs/providers.md"],
  ]);
  return new Refusal("unknown_route", message);
}
