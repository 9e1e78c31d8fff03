import { setTimeout as delay } from "node:timers/promises";
import { isObject, tryParseJson } from "../../support/json.js";
import { secretsInValue } from "../../support/secretsInValue.js";
import { messageOf } from "../../support/UserError.js";
import { duration } from "../../support/wording.js";
import type { TracedClient } from "../TracedClient.js";

const FIRST_BACKOFF_MS = 250;

export interface ApiRequest {
  /** Sent as JSON, unless it is text. */
  body?: unknown;
  headers?: Record<string, string>;
  /** Whether it is safe to send again. Default: for GET alone. */
  retry?: boolean;
  /** Hangs up as soon as some of the body has come. */
  abortEarly?: boolean;
}

export interface ApiResponse {
  status: number;
  headers: Headers;
  bytes: Buffer;
  text: string;
  /** Undefined where the body is not JSON. */
  // oxlint-disable-next-line typescript/no-explicit-any -- as from Response.json(), for scenarios to reach into
  json: any;
}

/** A request got no answer. */
export class NoAnswer extends Error {
  constructor(
    message: string,
    readonly timedOut: boolean,
  ) {
    super(message);
  }
}

export interface ClientSettings {
  /** Before every path. */
  prefix: string;
  timeoutMs: number;
  /** Zero unless the upstream is live. */
  retries: number;
  cancel: AbortSignal;
}

/** A scenario's HTTP client. Every attempt has a trace id, and is kept for the artifacts. Cookies are kept too. */
export class ApiClient {
  /** How many attempts were repeats. */
  retried = 0;
  /** The values of fields that are named like credentials, in what was sent and got. */
  readonly secrets: string[] = [];
  private attempts = 0;

  constructor(
    private readonly traced: TracedClient,
    private readonly settings: ClientSettings,
  ) {}

  get(path: string, request?: ApiRequest): Promise<ApiResponse> {
    return this.send("GET", path, request);
  }

  post(path: string, body?: unknown, request?: ApiRequest): Promise<ApiResponse> {
    return this.send("POST", path, { ...request, body });
  }

  put(path: string, body?: unknown, request?: ApiRequest): Promise<ApiResponse> {
    return this.send("PUT", path, { ...request, body });
  }

  delete(path: string, request?: ApiRequest): Promise<ApiResponse> {
    return this.send("DELETE", path, request);
  }

  async send(method: string, path: string, request: ApiRequest = {}): Promise<ApiResponse> {
    const { retries, cancel } = this.settings;
    const allowed = (request.retry ?? method === "GET") ? retries : 0;
    for (let attempt = 0; ; attempt++) {
      try {
        const response = await this.attempt(method, path, request);
        if (response.status < 500 || attempt === allowed) return response;
      } catch (error) {
        if (attempt === allowed || !(error instanceof NoAnswer) || error.timedOut) throw error;
      }
      this.retried++;
      await delay(FIRST_BACKOFF_MS * 2 ** attempt, undefined, { signal: cancel });
    }
  }

  private async attempt(method: string, path: string, { body, headers, abortEarly }: ApiRequest): Promise<ApiResponse> {
    const { prefix, timeoutMs, cancel } = this.settings;
    const [late, early] = [new AbortController(), new AbortController()];
    const timer = setTimeout(() => late.abort(), timeoutMs);
    const init = {
      method,
      headers: { ...(isObject(body) || Array.isArray(body) ? { "content-type": "application/json" } : {}), ...headers },
      body: typeof body === "string" || body === undefined ? body : JSON.stringify(body),
      signal: AbortSignal.any([cancel, late.signal, early.signal]),
    };
    this.secrets.push(...secretsInValue(body));
    try {
      const traceId = `${this.traced.traceId}-${++this.attempts}`;
      const response = await this.traced.fetch(prefix + path, init, {
        traceId,
        onChunk: () => abortEarly && early.abort(),
      });
      const bytes = Buffer.from(await response.arrayBuffer());
      const json = tryParseJson(bytes.toString());
      this.secrets.push(
        ...secretsInValue(json),
        ...response.headers
          .getSetCookie()
          .flatMap((cookie) => /=([^;]{8,})/.exec(cookie.split(";")[0] ?? "")?.[1] ?? []),
      );
      return { status: response.status, headers: response.headers, bytes, text: bytes.toString(), json };
    } catch (error) {
      cancel.throwIfAborted();
      if (early.signal.aborted)
        return {
          status: this.traced.exchanges.at(-1)?.response?.status ?? 0,
          headers: new Headers(),
          bytes: Buffer.alloc(0),
          text: "",
          json: undefined,
        };
      if (late.signal.aborted)
        throw new NoAnswer(`${method} ${path} did not finish within ${duration(timeoutMs)}`, true);
      throw new NoAnswer(
        `${method} ${path} got no answer: ${messageOf(error instanceof Error && error.cause ? error.cause : error)}`,
        false,
      );
    } finally {
      clearTimeout(timer);
    }
  }
}
