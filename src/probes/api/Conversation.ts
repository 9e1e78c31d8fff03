import { objectsOrNone } from "../../providers/shared/fields.js";
import { isObject, type JsonObject } from "../../support/json.js";
import { DUMMY_KEY } from "../../support/Redactor.js";
import type { ApiClient, ApiRequest, ApiResponse } from "./ApiClient.js";
import type { Ability, ApiConfig } from "./ApiConfig.js";
import { shown, Stopped, type Check } from "./Checks.js";
import { demand, framesOf, GrammarFault } from "./grammar/StreamFrames.js";
import { PROTOCOLS } from "./protocols/byName.js";
import type { Protocol, ProtocolName, Question, Said } from "./protocols/Protocol.js";

const TOOL_MARKUP =
  /<\/?(?:tool_calls?|function_calls?|invoke|tool_use)\b|<[|｜][^>]*tool|\[TOOL_CALLS\]|"tool_calls"\s*:/i;

/** How built-in scenarios talk to the server in one protocol. Every reply that they get has passed its grammar. */
export class Conversation {
  readonly protocol: Protocol;
  private model?: Promise<string>;

  constructor(
    readonly name: ProtocolName,
    readonly config: ApiConfig,
    readonly http: ApiClient,
    readonly check: Check,
    /** Our mock is the upstream, so the words are known too. */
    readonly exact: boolean,
  ) {
    this.protocol = PROTOCOLS[name];
  }

  /** A request to one of the protocol's paths. Asking a model has no side effect, so it may be retried. */
  send(path: string, body?: unknown, request: ApiRequest & { key?: string } = {}): Promise<ApiResponse> {
    const headers = this.protocol.headers(request.key ?? this.config.key ?? DUMMY_KEY);
    return this.http.send(body === undefined ? "GET" : "POST", (this.config.basePaths[this.name] ?? "/v1") + path, {
      retry: true,
      ...request,
      body,
      headers,
    });
  }

  /** The ability's own model, the config's, or else the first that the server lists. */
  modelFor(ability?: Ability): Promise<string> {
    const own = ability && this.config.abilities[ability];
    const named = typeof own === "string" ? own : this.config.model;
    return named === undefined ? (this.model ??= this.firstListedModel()) : Promise.resolve(named);
  }

  async body(question: Question): Promise<JsonObject> {
    return this.protocol.request({ ...question, model: question.model ?? (await this.modelFor()) });
  }

  async ask(question: Question, request?: ApiRequest): Promise<Said> {
    const body = await this.body(question);
    const response = this.ok(await this.send(this.protocol.path, body, request));
    const type = response.headers.get("content-type") ?? "";
    const said = this.parsed(
      question.stream ? "the stream follows its grammar" : "the reply has its protocol's shape",
      () => {
        demand(
          type.includes(question.stream ? "text/event-stream" : "application/json"),
          `the content type is ${shown(type)}`,
        );
        if (!question.stream) return this.protocol.readWhole(isObject(response.json) ? response.json : {});
        this.protocol.checkStream(framesOf(response.bytes), body);
        const parser = this.protocol.codec.createParser();
        parser.push(response.bytes);
        return parser.end();
      },
      question.stream ? undefined : response,
    );
    this.check("the text has no raw tool markup", !TOOL_MARKUP.test(said.text), shown(said.text));
    this.check("the text has no broken character", !said.text.includes("\uFFFD"), shown(said.text));
    return said;
  }

  /** Stops the scenario unless the status is 200. */
  ok(response: ApiResponse): ApiResponse {
    if (
      this.check(
        "the status is 200",
        response.status === 200,
        `${response.status} ${shown(response.json ?? response.text)}`,
      )
    )
      return response;
    throw new Stopped();
  }

  /** With a live upstream the words are the model's own, so there only have to be some. */
  says(what: string, actual: string, scripted: string): void {
    if (this.exact) this.check.equal(`the ${what} is the upstream's`, actual, scripted);
    else this.check(`there is ${what}`, actual.trim() !== "");
  }

  /** Stops the scenario at a GrammarFault. */
  parsed<Value>(name: string, read: () => Value, response?: ApiResponse): Value {
    try {
      const value = read();
      this.check(name, true);
      return value;
    } catch (error) {
      if (!(error instanceof GrammarFault)) throw error;
      this.check(
        name,
        false,
        response ? `${error.message}\nbody: ${shown(response.json ?? response.text)}` : error.message,
      );
      throw new Stopped();
    }
  }

  private async firstListedModel(): Promise<string> {
    const id = objectsOrNone((await this.send("/models")).json?.data)[0]?.id;
    if (typeof id === "string") return id;
    this.check("a model is known", false, "the server lists none; name one with api.model, or --model");
    throw new Stopped();
  }
}
