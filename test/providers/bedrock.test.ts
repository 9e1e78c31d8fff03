import { Readable } from "node:stream";
import * as fc from "fast-check";
import { describe, expect, test } from "vitest";
import { bedrockFor } from "../support/bedrockClient.js";
import { crashOf, damaged, replyStream } from "../support/codecCalls.js";
import { answering, assistant, post, startMock, user } from "../support/mock.js";

const modelId = "us.amazon.nova-lite-v1:0";
const hello = user([{ text: "hello" }]);
const schema = { type: "object", properties: { city: { type: "string" } } };
const spec = (fields = {}) => ({ tools: [{ toolSpec: { name: "look", inputSchema: { json: schema }, ...fields } }] });
const toolConfig = spec();
const use = (toolUseId, fields = {}) => ({ toolUse: { toolUseId, name: "look", input: {}, ...fields } });
const result = (toolUseId, content = [{ text: "rain" }]) => ({ toolResult: { toolUseId, content } });
const format = (text) => ({ textFormat: { type: "json_schema", structure: { jsonSchema: { schema: text } } } });

const FULL_REQUEST = {
  system: [{ text: "Be brief." }, { cachePoint: { type: "default" } }],
  messages: [
    user([
      { guardContent: { text: { text: "hello" } } },
      { image: { format: "png", source: { s3Location: { uri: "s3://a/b" } } } },
    ]),
    assistant([
      { reasoningContent: { reasoningText: { text: "Hm.", signature: "sig" } } },
      { citationsContent: { content: [{ text: "Cited." }] } },
      use("a", { input: { city: "Oslo" } }),
    ]),
    user([result("a", [{ json: { sky: "rain" } }]), { text: "Go on." }]),
  ],
  toolConfig: {
    tools: [...toolConfig.tools, { systemTool: { name: "nova_grounding" } }, { cachePoint: { type: "default" } }],
    toolChoice: { auto: {} },
  },
  inferenceConfig: { maxTokens: 50, stopSequences: ["END"], temperature: 0, topP: 1 },
  outputConfig: format(JSON.stringify(schema)),
};

async function eventsOf(client, request = {}, events = []) {
  const { stream } = await client.converseStream({ modelId, messages: [hello], ...request });
  for await (const event of stream) events.push(event);
  return events;
}

describe("requests", () => {
  test("are decoded to the neutral form", async () => {
    const mock = await answering({ content: "{}" });
    await bedrockFor(mock).converse({ modelId, ...FULL_REQUEST });
    expect(mock.journal()[0].request).toMatchObject({
      model: modelId,
      stream: false,
      messages: [
        { role: "system", parts: [{ text: "Be brief." }, { type: "opaque" }] },
        { role: "user", parts: [{ text: "hello" }, { type: "media", kind: "image" }] },
        {
          role: "assistant",
          parts: [{ text: "Hm.", signature: "sig" }, { text: "Cited." }, { id: "a", arguments: '{"city":"Oslo"}' }],
        },
        { role: "tool", parts: [{ callId: "a", name: "look", text: '{"sky":"rain"}' }] },
        { role: "user", withResults: true },
      ],
      tools: [
        { name: "look", parameters: schema },
        { name: "nova_grounding", builtIn: true },
      ],
      toolChoice: { mode: "auto" },
      responseFormat: { type: "json_schema", schema },
      maxTokens: 50,
      stop: ["END"],
    });
  });

  test.each([
    [{ any: {} }, { mode: "required" }],
    [{ tool: { name: "look" } }, { mode: "required", names: ["look"] }],
  ])("the tool choice %j", async (toolChoice, decoded) => {
    const mock = await answering({ toolCalls: [{ name: "look" }] });
    await bedrockFor(mock).converse({ modelId, messages: [hello], toolConfig: { ...toolConfig, toolChoice } });
    expect(mock.journal()[0].request.toolChoice).toEqual(decoded);
  });

  test("an ARN is the model, and the endpoint's prefix is kept", async () => {
    const mock = await answering({ content: "Hi." });
    const arn = "arn:aws:bedrock:us-east-1:123456789012:application-inference-profile/abc";
    await bedrockFor({ url: `${mock.url}/scope/x` }).converse({ modelId: arn, messages: [hello] });
    expect(mock.journal()).toMatchObject([{ scope: "x", api: "bedrock", request: { model: arn } }]);
  });

  test("a stored prompt may hold the tool that a reply calls", async () => {
    const client = bedrockFor(await answering({ toolCalls: [{ name: "look" }] }));
    const reply = await client.converse({ modelId: "arn:aws:bedrock:us-east-1:123456789012:prompt/ABCDE12345" });
    expect(reply.stopReason).toBe("tool_use");
  });

  test("counting tokens needs no fixture, and agrees with usage", async () => {
    const client = bedrockFor(await startMock());
    const count = async (input) => (await client.countTokens({ modelId, input })).inputTokens;
    const { usage } = await bedrockFor(await answering({ content: "Hi." })).converse({ modelId, messages: [hello] });
    expect(await count({ converse: { messages: [hello] } })).toBe(usage.inputTokens);
    expect(await count({ invokeModel: { body: Buffer.from('{"prompt":"hi!"}') } })).toBe(4);
  });
});

describe("replies", () => {
  test("only a tool call's block is announced, and usage comes last", async () => {
    const mock = await answering({ content: "Hi.", toolCalls: [{ name: "look", id: "a" }] });
    expect(await eventsOf(bedrockFor(mock), { toolConfig })).toMatchObject([
      { messageStart: { role: "assistant" } },
      { contentBlockDelta: { contentBlockIndex: 0, delta: { text: "Hi." } } },
      { contentBlockStop: { contentBlockIndex: 0 } },
      { contentBlockStart: { contentBlockIndex: 1, start: { toolUse: { toolUseId: "a", name: "look" } } } },
      { contentBlockDelta: { contentBlockIndex: 1, delta: { toolUse: { input: "{}" } } } },
      { contentBlockStop: { contentBlockIndex: 1 } },
      { messageStop: { stopReason: "tool_use" } },
      { metadata: { usage: { outputTokens: 3 } } },
    ]);
  });

  test.each([
    ["content_filtered", { finishReason: "content_filter" }, []],
    ["stop_sequence", {}, [","]],
  ])("the stop reason %s", async (stopReason, fields, stopSequences) => {
    const client = bedrockFor(await answering({ content: "a, b", ...fields }));
    const request = { modelId, messages: [hello], inferenceConfig: { stopSequences } };
    expect(await client.converse(request)).toMatchObject({ stopReason });
  });

  test("redacted reasoning is bytes, and comes back as it was written", async () => {
    const mock = await answering({ redactedThinking: ["sealed"], content: "Hi." });
    const client = bedrockFor(mock);
    const { message } = (await client.converse({ modelId, messages: [hello] })).output;
    const [, { contentBlockDelta }] = await eventsOf(client, { messages: [hello, message, hello] });
    expect(Buffer.from(contentBlockDelta.delta.reasoningContent.redactedContent).toString()).toBe("sealed");
    expect(mock.journal()[1].request.messages[1].parts[0].redacted).toBe("sealed");
  });

  test("the frames with model output are marked", () => {
    const { frames } = replyStream("/model/m/converse-stream", { messages: [hello] }, [
      { type: "reasoning", text: "Hm." },
      { type: "text", text: "Hello" },
      { type: "toolCall", id: "", name: "look", arguments: "{}" },
    ]);
    expect(frames.flatMap(({ delta }) => delta ?? [])).toEqual(["Hm.", "Hell", "o", "{}"]);
  });
});

describe("errors", () => {
  test.each([
    [400, undefined, "ValidationException"],
    [403, undefined, "AccessDeniedException"],
    [429, "rate_limit_error", "ThrottlingException"],
    [429, "ModelNotReadyException", "ModelNotReadyException"],
    [500, undefined, "InternalServerException"],
    [503, undefined, "ServiceUnavailableException"],
  ])("%i of type %s is a %s", async (status, type, name) => {
    const client = bedrockFor(await answering({ error: { message: "No", type }, status }));
    await expect(client.converse({ modelId, messages: [hello] })).rejects.toMatchObject({ name });
  });

  test.each([
    [400, "ValidationException"],
    [424, "ModelStreamErrorException"],
    [429, "ThrottlingException"],
    [500, "InternalServerException"],
    [529, "ServiceUnavailableException"],
  ])("%i inside a stream is a %s, however the bytes are cut", async (status, name) => {
    const reply = replyStream("/model/m/converse-stream", { messages: [hello] }, [{ type: "text", text: "你好" }]);
    const frames = [...reply.frames.slice(0, 2), ...reply.fail({ status, message: "Not today" }, 2)];
    const body = Readable.from(frames.flatMap(({ data }) => Array.from(data, (byte) => Buffer.of(byte))));
    const handle = () => Promise.resolve({ response: { statusCode: 200, headers: {}, body } });
    const client = bedrockFor(await startMock(), { requestHandler: { handle } });
    const events = [];
    await expect(eventsOf(client, {}, events)).rejects.toMatchObject({ name, message: "Not today" });
    expect(events[1].contentBlockDelta.delta.text).toBe("你好");
  });
});

describe("rules", () => {
  const converse = async (body, model = "m") =>
    post(`${(await answering({ content: "Hi." })).url}/model/${model}/converse`, body);
  const loop = (...messages) => ({ toolConfig, messages: [hello, ...messages] });
  const withHello = (fields) => ({ messages: [hello], ...fields });

  test.each([
    ["no messages", {}, /'messages'/],
    ["an empty list of messages", { messages: [] }, /'messages'/],
    ["another role", { messages: [{ ...hello, role: "tool" }] }, /messages\.0\.role/],
    ["content as a string", { messages: [user("hello")] }, /messages\.0\.content/],
    ["empty content", { messages: [user([])] }, /messages\.0 is empty/],
    ["an empty block", { messages: [user([{}])] }, /messages\.0\.content\.0 is empty/],
    ["blank text", { messages: [user([{ text: "" }])] }, /messages\.0\.content\.0 is blank/],
    ["blank system text", withHello({ system: [{ text: "" }] }), /system\.0 is blank/],
    ["tool blocks alone", { messages: [hello, assistant([use("a")]), user([result("a")])] }, /toolConfig.*messages\.1/],
    ["an unanswered call", loop(assistant([use("a")]), hello), /messages\.2\.content.*Ids: a$/],
    ["a call at the end", loop(assistant([use("a")])), /messages\.2\.content.*Ids: a$/],
    ["results apart", loop(assistant([use("a"), use("b")]), user([result("a")]), user([result("b")])), /Ids: b$/],
    ["an orphan result", loop(assistant([{ text: "Hi." }]), user([result("a")])), /messages\.2\.content.*Id: a$/],
    ["a result given twice", loop(assistant([use("a")]), user([result("a"), result("a")])), /exceeds.*Id: a$/],
    ["a call id with a bar", loop(assistant([use("a|b")])), /toolUse\.toolUseId/],
    ["input as text", loop(assistant([use("a", { input: "{}" })])), /toolUse\.input/],
    ["an empty list of tools", withHello({ toolConfig: { tools: [] } }), /toolConfig\.tools/],
    ["a tool name with a space", withHello({ toolConfig: spec({ name: "a b" }) }), /toolSpec\.name/],
    ["an empty description", withHello({ toolConfig: spec({ description: "" }) }), /toolSpec\.description/],
    [
      "a tool that takes a list",
      withHello({ toolConfig: spec({ inputSchema: { json: { type: "array" } } }) }),
      /json\.type/,
    ],
    ["a limit of no tokens", withHello({ inferenceConfig: { maxTokens: 0 } }), /maxTokens/],
    ["an output schema that is not JSON", withHello({ outputConfig: format("{") }), /jsonSchema\.schema/],
  ])("refuses %s", async (_name, body, message) => {
    const { status, headers, json } = await converse(body);
    expect([status, headers.get("x-amzn-errortype")]).toEqual([400, "ValidationException"]);
    expect(json).toEqual({ message: expect.stringMatching(message) });
  });

  test.each([
    ["unknown fields and blocks", { later: 1, messages: [user([{ hologram: {} }, { image: null, text: "hello" }])] }],
    ["a role twice, and a prefill", { messages: [hello, hello, assistant([{ text: "H" }])] }],
    ["a blank tool result", loop(assistant([use("a")]), user([result("a", [{ text: "" }])]))],
    ["a tool that Bedrock ran", loop(assistant([use("a", { type: "server_tool_use" }), result("a")]), hello)],
    ["a stored prompt without messages", {}, "arn:aws:bedrock:us-east-1:123456789012:prompt/ABCDE12345"],
  ])("accepts %s", async (_name, body, model = "m") => {
    expect((await converse(body, model)).status).toBe(200);
  });

  test.each([
    ["converse", FULL_REQUEST],
    ["count-tokens", { input: { converse: { messages: [hello] } } }],
    ["count-tokens", { input: { invokeModel: { body: "e30=" } } }],
  ])("any body for %s is read or refused", (action, valid) => {
    const property = fc.property(damaged(valid), (body) => {
      expect(crashOf(`/model/m/${action}`, body)).toBeUndefined();
    });
    fc.assert(property, { numRuns: 1000, seed: 1 });
  });
});
