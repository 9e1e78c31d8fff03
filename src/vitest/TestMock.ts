import { AsyncLocalStorage } from "node:async_hooks";
import { subscribe } from "node:diagnostics_channel";
import { unescape } from "node:querystring";
import { setTimeout as delay } from "node:timers/promises";
import { EMPTY_LIBRARY, type Library } from "../fixtures/Library.js";
import { prefixFor } from "../mock/address.js";
import { listen } from "../mock/listen.js";
import { MockScope } from "../mock/MockScope.js";
import type { AnswerSettings } from "../mock/MockSettings.js";
import { MockState } from "../mock/MockState.js";
import { DEFAULT_SCOPE } from "../mock/Scope.js";
import { problemsOf } from "../mock/verify.js";
import { providerEnvironment } from "../providers/environment.js";
import { isProviderHost } from "../providers/hosts.js";
import { explained } from "../support/wording.js";
import { upstreamsBehindVariables } from "./addressedHosts.js";
import { blockProviders, rerouteFetch } from "./intercept.js";

const LATE_CALL_MS = 50;
const IN_FLIGHT_MS = 1000;

/** Stands for whichever test is running alone. */
const CURRENT_TEST = {};

export interface TestSetup {
  /** The runner's own object for the test. */
  task: object;
  name: string;
  concurrent: boolean;
  library: Library;
  settings: AnswerSettings;
}

/** The one mock of a test process, and the knowledge of which test each request is from. */
export class TestMock {
  /** Follows a test through its promises and timers, even after it has ended. */
  readonly caller = new AsyncLocalStorage<object>();
  private readonly scopes = new WeakMap<object, string>();
  private readonly running = new Set<string>();
  private readonly ended = new Set<string>();

  private constructor(
    private readonly state: MockState,
    private readonly origin: string,
  ) {}

  static async start(): Promise<TestMock> {
    const state = new MockState(EMPTY_LIBRARY);
    const mock = new TestMock(state, (await listen(state)).url);
    for (const [variable, upstream] of upstreamsBehindVariables(state.realEnv)) state.addressed.set(variable, upstream);
    mock.adopt(DEFAULT_SCOPE);
    rerouteFetch(({ origin, path }) => {
      if (origin === mock.origin) return { origin, path: mock.withScope(path) };
      const url = new URL(origin);
      const known = [...state.addressed.values()].find(
        (each) => each.url.origin === origin && !/^(?:localhost|127\.|\[::1)/.test(url.hostname),
      );
      if (!known && !isProviderHost(url.hostname)) return undefined;
      state.addressed.set(url.host, { name: known?.name ?? url.host, url });
      return { origin: mock.origin, path: mock.withScope(`/via/${url.host}${path}`) };
    });
    // An app's server inherits the context of the test that started it, but works for the one that calls it.
    subscribe("http.server.request.start", () => {
      if (mock.ended.has(mock.callerScope() ?? "")) mock.caller.enterWith(CURRENT_TEST);
    });
    blockProviders((host) => mock.refuseConnection(host));
    return mock;
  }

  /** Gives a test its scope. `end` returns what went wrong in it. */
  begin({ task, name, concurrent, library, settings }: TestSetup): { llm: MockScope; end(failed: boolean): string[] } {
    let scope = name;
    for (let attempt = 2; this.running.has(scope) || this.ended.has(scope); attempt++) scope = `${name} (${attempt})`;
    const llm = new MockScope(this.state, this.origin, scope);
    this.state.scopes.get(scope).configure(library, settings);
    this.running.add(scope);
    this.scopes.set(task, scope);
    // The environment and the default scope are shared, so only a test that runs alone can have them.
    if (!concurrent) this.adopt(scope);

    const end = (failed: boolean): string[] => {
      if (!concurrent) this.adopt(DEFAULT_SCOPE);
      this.running.delete(scope);
      this.ended.add(scope);
      const problems = this.takeProblems(scope);
      this.state.tapes.finish(scope, () => failed || problems.length > 0);
      return problems;
    };
    return { llm, end };
  }

  /** What went wrong after its test had ended, or outside any test. */
  async strayProblems(): Promise<string[]> {
    // A call that the last test did not wait for may be just setting out.
    await delay(LATE_CALL_MS);
    await this.state.idle(AbortSignal.timeout(IN_FLIGHT_MS)).catch(() => undefined);
    const unowned = this.state.scopes
      .all()
      .map(({ name }) => name)
      .filter((name) => !this.ended.has(name) && !this.running.has(name));
    const late = [...this.ended]
      .flatMap((scope) => this.takeProblems(scope))
      .map((problem) => `After its test had ended: ${problem}`);
    const advice =
      'In no test\'s scope, such as in beforeAll (see "How a request finds its test" in docs/test-runners.md)';
    return [...late, ...unowned.flatMap((name) => this.takeProblems(name)).map((problem) => `${advice}: ${problem}`)];
  }

  private callerScope(): string | undefined {
    const task = this.caller.getStore();
    return task === CURRENT_TEST ? this.state.defaultScope : task && this.scopes.get(task);
  }

  private takeProblems(name: string): string[] {
    const problems = problemsOf(this.state, name);
    Object.assign(this.state.scopes.get(name), { problems: [], inlineScripts: [], holds: [] });
    return problems;
  }

  private adopt(scope: string): void {
    const url = this.origin + (scope === DEFAULT_SCOPE ? "" : prefixFor({ scope }));
    this.state.defaultScope = scope;
    Object.assign(process.env, providerEnvironment(url, process.env, this.state.addressed));
  }

  /** A client that was built in an earlier test still has that test's URL, and must serve the one that uses it now. */
  private withScope(path: string): string {
    const scope = this.callerScope();
    const [prefix = "", named] = /^\/scope\/([^/?]+)/.exec(path) ?? [];
    if (scope === undefined || (named !== undefined && !this.ended.has(unescape(named)))) return path;
    return prefixFor({ scope }) + path.slice(prefix.length);
  }

  private refuseConnection(host: string): Error {
    const message = explained(`A test tried to connect to the real ${host}, and was stopped`, [
      ["because", "its client does not use the global fetch, and was not given the mock's URL"],
      ["next", 'give it llm.url, or import "tableread/vitest" before the client is built'],
    ]);
    this.state.scopes.get(this.callerScope() ?? this.state.defaultScope).report({ code: "forbidden", message });
    return new Error(message);
  }
}
