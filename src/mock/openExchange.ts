import { unescape } from "node:querystring";
import { modelsNamedIn } from "../fixtures/Library.js";
import type { Call } from "../providers/Codec.js";
import type { FoundRoute } from "../providers/findRoute.js";
import type { Address } from "./address.js";
import type { Exchange } from "./Exchange.js";
import type { Visit } from "./JournalEntry.js";
import type { MockState } from "./MockState.js";
import { parseBody } from "./parseBody.js";

/** 2025-01-01, which the seed moves forward by that many seconds. */
const EPOCH = 1_735_689_600;

export function openExchange(
  state: MockState,
  visit: Visit,
  address: Address,
  { codec, params }: FoundRoute,
): Exchange {
  const scope = state.scopes.get(visit.scope);
  const settings = state.settingsOf(visit.scope);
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
