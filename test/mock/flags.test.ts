import { expect, test } from "vitest";
import { formatRecording } from "../../src/recordings/recordingFile.js";
import { serve, tableread } from "../support/cli.js";
import { folder } from "../support/folder.js";
import { chat, send, sseData, user } from "../support/mock.js";
import { chunk, completion, DONE, JSON_TYPE, SSE, upstream } from "../support/upstream.js";

const AN_HOUR = 3_600_000;

const entry = (line, timing) => ({
  request: { method: "POST", path: "/v1/chat/completions", body: { model: "gpt-4o", messages: [user(line)] } },
  response: { status: 200, headers: JSON_TYPE, body: completion("Recorded."), timing },
});

const FILES = {
  "fixtures/a.json": {
    fixtures: [
      { match: { userMessage: "hi" }, response: { content: "Hello." } },
      { match: { userMessage: "call" }, response: { toolCalls: [{ name: "absent" }] } },
      { match: { userMessage: "once", sequenceIndex: 0 }, response: { content: "Once." } },
    ],
  },
  "tapes/__default__.yaml": formatRecording({
    name: "__default__",
    entries: [entry("on 2020-01-01"), entry("slow", `0:${AN_HOUR}`)],
  }),
};

const hi = (server, fields) => chat(server, "hi", fields);
const journal = async ({ url }, headers) => send(`${url}/journal`, { headers });
const status = async (server) => (await hi(server)).status;
const keptOfTwo = async (server) =>
  (await Promise.all([hi(server), hi(server)])) && (await journal(server)).json.length;

/** The answer's status once the server has the request and has answered another: 0 while it is still being delayed. */
const statusSoFar = (line) => async (server) => {
  void chat(server, line).catch(() => undefined);
  await expect.poll(async () => (await journal(server)).json).toHaveLength(1);
  return (await send(`${server.url}/metrics`)).text.includes('status="200"') ? 200 : 0;
};

test.each([
  [
    "--allow-host http://app.test:3000",
    async (s) => (await journal(s, { origin: "http://app.test:3000" })).status,
    200,
  ],
  ["--chaos-drop 1", status, 500],
  ["--chaos-ratelimit 1", status, 429],
  ["--chaos-malformed 1", (s) => hi(s).catch(({ name }) => name), "SyntaxError"],
  ["--chaos-disconnect 1", (s) => hi(s).catch(({ message }) => message), "fetch failed"],
  ["--chaos-latency 30000", statusSoFar("hi"), 0],
  [`--latency ${AN_HOUR}`, statusSoFar("hi"), 0],
  [`--latency ${AN_HOUR} --replay-speed ${AN_HOUR}`, status, 200],
  ["--recordings tapes", statusSoFar("slow"), 200],
  ["--recordings tapes --recorded-timing", statusSoFar("slow"), 0],
  ["--recordings tapes --mask timestamp", async (s) => (await chat(s, "on 2031-02-03")).said, "Recorded."],
  ["--chunk-size 2", async (s) => sseData((await hi(s, { stream: true })).text)[1].choices[0].delta.content, "He"],
  ["--host localhost", async (s) => [new URL(s.url).hostname, await status(s)], ["localhost", 200]],
  ["--journal-bytes 1", keptOfTwo, 1],
  ["--journal-max 1", keptOfTwo, 1],
  ["--seed 7", async (s) => (await hi(s)).json.created, Date.UTC(2025, 0, 1, 0, 0, 7) / 1000],
  ["--unchecked", async (s) => (await chat(s, "call")).called, ["absent"]],
  [
    "--fixture-counts-max 1",
    async (s) => {
      for (const scope of ["a", "b"]) await chat({ url: `${s.url}/scope/${scope}` }, "once");
      return (await chat({ url: `${s.url}/scope/a` }, "once")).said;
    },
    "Once.",
  ],
  [
    "--log-level debug",
    async (s) => {
      await hi(s);
      s.child.kill();
      return (await s.done).stdout;
    },
    expect.stringContaining('"content":"hi"'),
  ],
])("serve %s takes effect", async (flags, observe, expected) => {
  expect(await observe(await serve(flags.split(" "), { cwd: folder(FILES) }))).toEqual(expected);
});

test("serve --proxy-only forwards, and samples query --limit shortens the list", async () => {
  const provider = await upstream((response) => response.writeHead(200, SSE).end(chunk("Real.", "stop") + DONE));
  const server = await serve(["--proxy-only", "--provider-openai", provider.url], { cwd: folder() });
  for (const line of ["one", "two"]) expect((await chat(server, line, { stream: true })).text).toContain("Real.");
  const { stdout } = await tableread(["samples", "query", "--limit", "1", "--url", server.url]);
  expect(stdout).toContain("1 of 2 chains");
});
