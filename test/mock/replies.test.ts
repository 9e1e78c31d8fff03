import { expect, test } from "vitest";
import { answering, chat, offer, startMock } from "../support/mock.js";

const withSchema = (parameters) => [{ type: "function", function: { name: "query", parameters } }];
const sql = withSchema({
  type: "object",
  properties: { sql: { type: "string" }, mode: { enum: ["read"] } },
  required: ["sql"],
  additionalProperties: false,
});
const query = (args = { sql: "select 1" }) => ({ toolCalls: [{ name: "query", arguments: args }] });
const named = (name) => ({ type: "function", function: { name } });
const format = {
  type: "json_schema",
  json_schema: { name: "n", schema: { type: "object", properties: { age: { type: "integer" } } } },
};

test.each([
  [query(), { tools: offer("draw") }, /calls "query", but the request offers only "draw"/],
  [query(), {}, /offers no tools/],
  [query({}), { tools: sql }, /must have required property 'sql'/],
  [query({ sql: 1 }), { tools: sql }, /sql must be string/],
  [query({ sql: "", mode: "write" }), { tools: sql }, /mode must be equal to one of the allowed values: \["read"\]/],
  [query({ sql: "", limit: 1 }), { tools: sql }, /additional properties: "limit"/],
  [query('{"sql": '), { tools: sql }, /not a JSON object/],
  [
    query({ id: "x" }),
    { tools: withSchema({ properties: { id: { $ref: "#/$defs/id" } }, $defs: { id: { pattern: "^\\d+$" } } }) },
    /id must match pattern/,
  ],
  [query(), { tools: sql, tool_choice: "none" }, /tool_choice is "none"/],
  [query(), { tools: offer("query", "draw"), tool_choice: named("draw") }, /allows only "draw"/],
  [{ content: "Hi." }, { tools: sql, tool_choice: "required" }, /tool_choice requires a call/],
  [
    { toolCalls: [{ name: "a" }, { name: "a" }] },
    { tools: offer("a"), parallel_tool_calls: false },
    /turns parallel tool calls off/,
  ],
  [{ content: "Hi." }, { response_format: { type: "json_object" } }, /asks for JSON, but the text is "Hi."/],
  [{ content: { age: "old" } }, { response_format: format }, /response format's schema: age must be integer/],
])("no model could send %j to %j, unless it is unchecked", async (response, request, reason) => {
  const mock = await answering(response);
  expect(await chat(mock, "in JSON", request)).toMatchObject({
    status: 422,
    code: "impossible_reply",
    error: expect.stringMatching(reason),
  });
  expect(() => mock.verify()).toThrow(reason);
  expect((await chat(await answering(response, { unchecked: true }), "in JSON", request)).status).toBe(200);
});

test.each([
  [
    "a schema that does not compile",
    query(),
    { tools: withSchema({ type: "object", properties: { sql: { $ref: "#/nowhere" } } }) },
  ],
  ["a schema with no end", query(), { tools: withSchema({ $ref: "#" }) }],
  ["a pattern with lookahead", query(), { tools: withSchema({ properties: { sql: { pattern: "^(?!drop)" } } }) }],
  [
    "a draft 7 tuple",
    query({ at: [1] }),
    {
      tools: withSchema({
        $schema: "http://json-schema.org/draft-07/schema#",
        properties: { at: { items: [{ type: "number" }] } },
      }),
    },
  ],
  ["a tool call under a response format", query(), { tools: sql, response_format: format }],
  ["a reply that is written as cut off", { content: '{"age', finishReason: "length" }, { response_format: format }],
])("%s is no reason to refuse", async (_what, response, request) => {
  expect((await chat(await answering(response), "hi", request)).status).toBe(200);
});

test("an impossible reply does not use up its place in a sequence", async () => {
  const mock = await startMock({ fixtures: [{ match: { sequenceIndex: 0 }, response: query() }] });
  expect([(await chat(mock, "hi")).status, (await chat(mock, "hi", { tools: sql })).status]).toEqual([422, 200]);
});

test("assertSent says how each request differs", async () => {
  const mock = await answering({ content: "Hi." });
  await chat(
    mock,
    [
      { role: "system", content: "Be brief." },
      { role: "user", content: "hello" },
    ],
    { tools: sql },
  );
  mock.assertSent({ systemMessage: /brief/, toolName: "query" }, { times: 1 });
  mock.assertSent({ userMessage: "password" }, { times: 0 });
  expect(() => mock.assertSent({ userMessage: "Hello" })).toThrow(
    /0 of 1 request fit.*\n.*request 1 +userMessage "Hello" differs only in letter case/,
  );
  expect(mock.requests().map(({ tools }) => tools[0].name)).toEqual(["query"]);
});
