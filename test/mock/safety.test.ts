import { once } from "node:events";
import { request } from "node:http";
import { gzipSync } from "node:zlib";
import { describe, expect, test } from "vitest";
import { answering, chat, post, send, startMock, user } from "../support/mock.js";

const MIB = 2 ** 20;
const bodyOf = (content) => JSON.stringify({ model: "m", messages: [user(content)] });
const gzip = { "content-encoding": "gzip" };

test.each([
  ["just under 64 MiB", () => bodyOf("x".repeat(63 * MIB)), {}, 200],
  ["gzipped", () => gzipSync(bodyOf("hi")), gzip, 200],
  ["with a BOM", () => `\uFEFF${bodyOf("hi")}`, {}, 200],
  ["with brackets in its text", () => bodyOf(`\\"${"[".repeat(999)}\\`), {}, 200],
  ["past 64 MiB", () => bodyOf("x".repeat(64 * MIB)), {}, 413],
  ["that unpacks to more", () => gzipSync(Buffer.alloc(65 * MIB)), gzip, 413],
  ["of millions of values", () => `{"a":[${"0,".repeat(3_000_000)}0]}`, {}, 413],
  ["that is not the gzip it claims", () => "{}", gzip, 400],
  ["nested past the limit", () => `{"a":${"[".repeat(MIB)}${"]".repeat(MIB)}}`, {}, 400],
  ["that is a list", () => "[]", {}, 400],
])("a body %s", async (_what, body, headers, status) => {
  const mock = await answering({ content: "Hi." });
  expect((await post(`${mock.url}/v1/chat/completions`, body(), headers)).status).toBe(status);
  expect(mock.journal().map(({ response }) => response.status)).toEqual([status]);
});

test("a pattern that would backtrack for ever is an ordinary miss", async () => {
  const mock = await startMock({
    fixtures: [{ match: { userMessage: { regex: "^(a+)+$" } }, response: { content: "Hi." } }],
  });
  expect((await chat(mock, `${"a".repeat(5000)}!`)).status).toBe(404);
});

test("the journal keeps whole requests within its budget, and says what it dropped", async () => {
  const mock = await startMock({
    journalBytes: 250_000,
    fixtures: [{ match: { userMessage: "x" }, response: { content: "Hi." } }],
  });
  await chat(mock, "a miss");
  for (const digit of "123") await chat(mock, digit + "x".repeat(100_000));
  expect(mock.journal().map(({ body }) => body.messages[0].content)).toEqual(
    ["2", "3"].map((digit) => digit + "x".repeat(100_000)),
  );
  expect([mock.dropped, (await send(`${mock.url}/journal`)).headers.get("x-tableread-dropped")]).toEqual([2, "2"]);
  expect(() => mock.verify()).toThrow("a miss");
  expect(() => mock.assertSent({ userMessage: "1" }, { times: 0 })).toThrow("dropped 2 requests");
});

test("idle scopes are dropped, but not a test's own, and not their misses", async () => {
  const mock = await startMock({
    maxScopes: 2,
    fixtures: [{ match: { sequenceIndex: 0 }, response: { content: "First." } }],
  });
  const status = async (name) => (await chat({ url: `${mock.url}/scope/${name}` }, "hi")).status;
  mock.scope("kept");
  expect([await status("kept"), await status("a"), await status("a"), await status("b"), await status("c")]).toEqual([
    200, 200, 404, 200, 200,
  ]);
  expect(() => mock.verify()).toThrow('scope "a"');
  expect([await status("a"), await status("kept")]).toEqual([200, 404]);
});

describe("from a browser", () => {
  const ask = async ({ url }, path, headers, method = "GET") => {
    const [response] = await once(request(url + path, { method, headers }).end(), "response");
    return response.resume();
  };

  test.each(["/journal", "/__tableread/journal", "/__aimock/fixtures", "/scope/a/__tableread/verify", "/v1/_requests"])(
    "%s is closed to other sites",
    async (path) => {
      const mock = await startMock({ allowHosts: ["mock.internal"] });
      const statuses = [];
      const foreign = [
        { origin: "https://example.test" },
        { origin: "null" },
        { origin: "http://localhost.example.test" },
        { host: "example.test:4010" },
      ];
      for (const headers of [...foreign, { origin: "http://localhost:5173" }, { host: "mock.internal:4010" }])
        statuses.push((await ask(mock, path, headers)).statusCode);
      expect(statuses).toEqual([403, 403, 403, 403, 200, 200]);
    },
  );

  test("an app on localhost can call the model routes, and another site cannot read them", async () => {
    const mock = await answering({ content: "Hi." });
    const origin = "http://localhost:5173";
    const preflight = await ask(
      mock,
      "/v1/messages",
      { origin, "access-control-request-headers": "x-api-key" },
      "OPTIONS",
    );
    expect([preflight.statusCode, preflight.headers["access-control-allow-headers"]]).toEqual([204, "x-api-key"]);
    const allowed = async (from) =>
      (await chat(mock, "hi", { headers: { origin: from } })).headers.get("access-control-allow-origin");
    expect([await allowed(origin), await allowed("https://example.test")]).toEqual([origin, null]);
  });
});
