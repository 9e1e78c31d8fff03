import tls from "node:tls";
import { isProviderHost } from "../../providers/hosts.js";
import { isObject } from "../../support/json.js";

export interface FetchTarget {
  origin: string;
  method: string;
  /** With the query. */
  path: string;
}

interface Dispatcher {
  dispatch(options: { origin: string | URL; method: string; path: string }, handler: unknown): boolean;
}

/** Where Node's fetch looks for its dispatcher on each call. The second is that of undici 8. */
const DISPATCHER_KEYS = [Symbol.for("undici.globalDispatcher.1"), Symbol.for("undici.globalDispatcher.2")];

/** Reroutes beneath `fetch`, because an SDK's client keeps the `fetch` that it found when it was built. */
export function rerouteFetch(reroute: (target: FetchTarget) => Omit<FetchTarget, "method"> | undefined): void {
  // Node makes the dispatcher when fetch's classes are first used.
  new Headers().has("any");
  for (const key of DISPATCHER_KEYS) {
    const inner: Dispatcher | undefined = Reflect.get(globalThis, key);
    if (!inner) continue;
    const dispatch: Dispatcher["dispatch"] = (options, handler) =>
      inner.dispatch(
        {
          ...options,
          ...reroute({ origin: new URL(options.origin).origin, method: options.method, path: options.path }),
        },
        handler,
      );
    Reflect.set(
      globalThis,
      key,
      new Proxy(inner, { get: (target, name): unknown => (name === "dispatch" ? dispatch : bound(target, name)) }),
    );
  }
}

function bound(target: object, name: string | symbol): unknown {
  const value: unknown = Reflect.get(target, name);
  return typeof value === "function" ? value.bind(target) : value;
}

/** The last guard, for clients that do not use fetch: no TLS connection to a provider is opened. */
export function blockProviders(refusal: (host: string) => Error | undefined): void {
  tls.connect = new Proxy(tls.connect, {
    apply(connect, self, args: unknown[]): unknown {
      const names = args.flatMap((arg) => (isObject(arg) ? [arg.servername, arg.host] : [arg]));
      const host = names.filter((name) => typeof name === "string").find(isProviderHost);
      // The recorder's own calls are meant to go there.
      const error =
        host === undefined || args.some((arg) => isObject(arg) && arg.recording === true) ? undefined : refusal(host);
      if (error) throw error;
      return Reflect.apply(connect, self, args);
    },
  });
}
