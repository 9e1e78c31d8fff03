import type { IncomingMessage } from "node:http";
import { compileLibrary } from "../../fixtures/Library.js";
import { Place } from "../../support/Place.js";
import { suggest } from "../../support/suggest.js";
import { UserError } from "../../support/UserError.js";
import type { Address } from "../address.js";
import { queryJournal } from "./queryJournal.js";
import type { MockState } from "../MockState.js";
import { jsonOutgoing, type Outgoing } from "../Outgoing.js";
import { parseBody, readBody } from "../readBody.js";
import { Refusal } from "../Refusal.js";
import { problemsOf } from "../verify.js";

const CONTROL_PATH = /^\/__(?:tableread|aimock)(\/.*|$)|^(\/journal)$/;

interface ControlCall {
  state: MockState;
  /** Undefined when the request names none: the route then acts on the whole mock. */
  scope: string | undefined;
  query: URLSearchParams;
  body: unknown;
}

const ok = (body: unknown): Outgoing => jsonOutgoing(200, body);

const ROUTES: Record<string, (call: ControlCall) => Outgoing> = {
  "GET /health": () => ok({ status: "ok" }),
  "GET /journal": ({ state, scope, query }) => {
    const { entries, total } = queryJournal(state.journal, scope, query);
    return jsonOutgoing(200, entries, { "x-total-count": String(total) });
  },
  "GET /verify": ({ state, scope }) => {
    const problems = problemsOf(scope === undefined ? state.scopes.all() : [state.scopes.get(scope)], []);
    return ok({ passed: problems.length === 0, problems });
  },
  "GET /fixtures": ({ state, scope }) => {
    const { fixtures, scripts } = scope === undefined ? state.shared : state.scopes.get(scope).library(state.shared);
    return ok({ count: fixtures.length, scripts: scripts.length });
  },
  "POST /fixtures": ({ state, scope, body }) => {
    const library = compileLibrary({ value: body, place: new Place("posted") });
    state.add(library, scope);
    return ok({ added: library.fixtures.length + library.scripts.length });
  },
  "DELETE /fixtures": ({ state, scope }) => {
    state.clearFixtures(scope);
    return ok({ cleared: true });
  },
  "POST /reset": ({ state, scope }) => {
    state.reset(scope);
    return ok({ reset: true });
  },
  "POST /reset/journal": ({ state, scope }) => {
    state.journal.clear(scope);
    return ok({ reset: true });
  },
};

/** The part of a path after the control prefix, or undefined for any other path. */
export function controlPath(path: string): string | undefined {
  const match = CONTROL_PATH.exec(path);
  return match ? (match[1] ?? match[2]) : undefined;
}

export async function serveControl(state: MockState, address: Address, request: IncomingMessage): Promise<Outgoing> {
  try {
    const name = `${request.method} ${controlPath(address.path)}`;
    const route = ROUTES[name];
    if (!route)
      throw new Refusal("unknown_route", `No control route ${name}. ${suggest(name, Object.keys(ROUTES), "routes")}`);
    return route({ state, scope: address.scope, query: address.query, body: parseBody(await readBody(request)) });
  } catch (error) {
    const refusal = error instanceof UserError ? new Refusal("invalid_request", error.message) : error;
    if (!(refusal instanceof Refusal)) throw error;
    return jsonOutgoing(refusal.failure.status, { error: refusal.message }, { "x-tableread-error": refusal.code });
  }
}
