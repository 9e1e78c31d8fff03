import { appendFileSync, existsSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import path from "node:path";
import { gzipSync } from "node:zlib";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { upstreamHeaders, upstreamPath } from "../../src/mock/recording/upstreams.js";
import { serve, tableread } from "../support/cli.js";
import { anthropicFor } from "../support/clients.js";
import { folder } from "../support/folder.js";
import { answering, chat, post, startMock, user } from "../support/mock.js";
import { chunk, completion, DONE, JSON_TYPE, record, replaying, SSE, upstream } from "../support/upstream.js";

const FILE = "__default__.yaml";
const read = (recordings, name = FILE) => readFileSync(path.join(recordings, name), "utf8");
const streamOf = (mock, signal) =>
  fetch(`${mock.url}/v1/chat/completions`, {
    method: "POST",
    signal,
    body: JSON.stringify({ model: "m", messages: [user("hi")], stream: true }),
  });

async function readUntil(response, text) {
  const reader = response.body.getReader();
  let seen = "";
  while (!seen.includes(text)) seen += Buffer.from((await reader.read()).value).toString();
  return reader;
}

function stubEnv(values) {
  for (const [name, value] of Object.entries(values)) vi.stubEnv(name, value);
  onTestFinished(() => void vi.unstubAllEnvs());
}

test("an SDK's stream replays as recorded, with a signature, a length stop and unknown fields", async () => {
  const provider = await answering({
    reasoning: "Hm.",
    reasoningSignature: "sig-1",
    content: "Cut of",
    finishReason: "length",
  });
  const ask = (mock) =>
    anthropicFor(mock)
      .messages.stream({ model: "m", max_tokens: 9, messages: [user("hi")], future_field: 1 })
      .finalMessage();
  let first;
  const recordings = await record(provider, async (mock) => (first = await ask(mock)));
  await provider.close();
  expect(first).toMatchObject({ stop_reason: "max_tokens", content: [{ signature: "sig-1" }, { text: "Cut of" }] });
  expect(await ask(await replaying(recordings))).toEqual(first);
  expect(read(recordings)).toMatch(
    /^tableread: recording\nversion: 1\n.*future_field: 1\n.*\n {4}event: message_start\n/s,
  );
});

test("one user text under two system prompts makes two calls, which replay in any order", async () => {
  const provider = await upstream();
  const ask = async (mock, system) => (await chat(mock, [{ role: "system", content: system }, user("hi")])).said;
  const recordings = await record(provider, async (mock) => [await ask(mock, "A"), await ask(mock, "B")]);
  const mock = await replaying(recordings);
  expect([await ask(mock, "B"), await ask(mock, "A"), provider.calls.length]).toEqual(["answer 2", "answer 1", 2]);
  mock.verify();
});

test("a replay miss never reaches an upstream that is configured", async () => {
  const provider = await upstream();
  const mock = await replaying(await record(provider, (each) => chat(each, "hi")), {
    providers: { openai: provider.url },
  });
  expect((await chat(mock, "other")).code).toBe("drift");
  expect((await chat(mock.scope("unrecorded"), "hi")).error).toMatch(/there is no .*unrecorded\.yaml/);
  expect((await chat({ url: `${mock.url}/scope/x/upstream/openai` }, "hi")).status).toBe(404);
  expect(provider.calls).toHaveLength(1);
});

test("the client sees a 429 and a 503 as they came, and only the 200 is saved", async () => {
  const statuses = [429, 503, 200];
  const provider = await upstream((response, _call, number) =>
    response.writeHead(statuses[number - 1], { ...JSON_TYPE, "retry-after": "7" }).end(completion("ok")),
  );
  const recordings = await record(provider, async (mock) => {
    const seen = [await chat(mock, "hi"), await chat(mock, "hi")];
    expect(() => mock.verify()).toThrow(/could not be completed.*answered 503/s);
    seen.push(await chat(mock, "hi"));
    expect([seen.map(({ status }) => status), seen[0].headers.get("retry-after")]).toEqual([statuses, "7"]);
    mock.verify();
  });
  expect(read(recordings).match(/status: \d+/g)).toEqual(["status: 200"]);
});

describe("a stream", () => {
  test("is relayed as it arrives, and is on disk when the client has [DONE] and hangs up", async () => {
    let go;
    const provider = await upstream(async (response) => {
      response.writeHead(200, SSE).write(chunk("one"));
      await new Promise((resolve) => (go = resolve));
      // It never closes.
      response.write(chunk("", "stop") + DONE);
    });
    const recordings = folder();
    await record(
      provider,
      async (mock) => {
        const reader = await readUntil(await streamOf(mock), "one");
        go();
        for (let seen = ""; !seen.includes("[DONE]");) seen += Buffer.from((await reader.read()).value).toString();
        expect(read(recordings)).toContain("[DONE]");
        await reader.cancel();
      },
      { recordings },
    );
    expect(await (await streamOf(await replaying(recordings))).text()).toBe(chunk("one") + chunk("", "stop") + DONE);
  });

  test.each([
    ["with a finish reason and no [DONE]", (response) => response.end(chunk("a", "stop")), true],
    ["that ends early", (response) => response.end(chunk("a")), false],
    ["that breaks", (response) => response.write(chunk("a", "stop"), () => response.destroy()), false],
    [
      "with an error inside",
      (response) => response.end(`${chunk("a")}data: {"error":{"message":"Overloaded"}}\n\n${DONE}`),
      false,
    ],
  ])("%s is saved: %j", async (_what, end, saved) => {
    const provider = await upstream((response) => end(response.writeHead(200, SSE)));
    const recordings = await record(provider, (mock) =>
      streamOf(mock)
        .then((response) => response.text())
        .catch(() => {}),
    );
    expect(existsSync(path.join(recordings, FILE))).toBe(saved);
  });

  test("keeps its timing, for when it is asked for", async () => {
    const recordings = await record(
      await upstream((response) => response.writeHead(200, SSE).end(chunk("one") + chunk("two", "stop"))),
      (mock) => streamOf(mock).then((each) => each.text()),
    );
    writeFileSync(
      path.join(recordings, FILE),
      read(recordings)
        .replace(/ {2}timing: .*\n/, "")
        .replace("  status: 200\n", `  status: 200\n  timing: "${chunk("one").length}:3600000"\n`),
    );
    expect(await (await streamOf(await replaying(recordings))).text()).toContain("two");
    const slow = await replaying(recordings, { recordedTiming: true });
    const reader = (await streamOf(slow)).body.getReader();
    expect(Buffer.from((await reader.read()).value).toString()).toBe(chunk("one"));
    await reader.cancel();
  });
});

test("a compressed answer is saved as text", async () => {
  const provider = await upstream((response) =>
    response.writeHead(200, { ...JSON_TYPE, "content-encoding": "gzip" }).end(gzipSync(completion("unpacked"))),
  );
  expect(read(await record(provider, (mock) => chat(mock, "hi")))).toContain("unpacked");
});

test("kill -9 loses nothing that was answered, and a torn last entry is ignored", async () => {
  const cwd = folder();
  const server = await serve(["--record", "--provider-openai", (await upstream()).url], { cwd });
  await chat(server, "one");
  await chat(server, "two");
  server.child.kill("SIGKILL");
  await server.done;
  appendFileSync(path.join(cwd, "recordings", FILE), "---\nrequest:\n  method: POST\n  path: /v1/ch");
  const player = await serve(["--recordings", "recordings"], { cwd });
  expect([(await chat(player, "two")).said, (await chat(player, "one")).said]).toEqual(["answer 2", "answer 1"]);
});

describe("recording again", () => {
  const same = () =>
    upstream((response) =>
      response
        .writeHead(200, { ...JSON_TYPE, date: new Date().toISOString(), "x-request-id": String(Math.random()) })
        .end(completion("ok")),
    );
  const scoped = (text) => (mock) => chat(mock.scope("../Refund > déni: CON"), text);

  test("from the same answers gives the same one file, inside the folder", async () => {
    const recordings = await record(await same(), scoped("hi"));
    const [name] = readdirSync(recordings);
    const before = read(recordings, name);
    await record(await same(), scoped("hi"), { recordings });
    expect([name, read(recordings, name)]).toEqual([
      expect.stringMatching(/^refund-deni-con\.[\da-f]{8}\.yaml$/),
      before,
    ]);
    expect(readdirSync(recordings).filter((each) => !each.startsWith("."))).toEqual([name]);
  });

  test("replaces the file, but not after a failed attempt", async () => {
    const recordings = await record(await same(), (mock) => chat(mock, "old"));
    const old = read(recordings);
    const failing = await upstream((response, _call, number) =>
      response.writeHead(number === 1 ? 200 : 401, JSON_TYPE).end(completion("ok")),
    );
    await record(failing, async (mock) => [await chat(mock, "new"), await chat(mock, "newer")], { recordings });
    expect(read(recordings)).toBe(old);
    await record(await same(), (mock) => chat(mock, "new"), { recordings });
    expect(read(recordings).match(/content: (old|new)/g)).toEqual(["content: new"]);
  });

  test.each([
    ["my: [notes", /is not a tableread recording/],
    [
      "tableread: recording\nversion: 1\nname: a\n...\n---\n<<<<<<< HEAD\nrequest: [\n...\n",
      /:\d: the recording is damaged/,
    ],
    ["tableread: recording\nversion: 2\n...\n", /format version 2.*Upgrade/],
  ])("into a file that does not parse is an error, and leaves it untouched (%#)", async (text, message) => {
    const provider = await upstream();
    const recordings = await record(provider, async (mock) => expect((await chat(mock, "hi")).error).toMatch(message), {
      recordings: folder({ [FILE]: text }),
    });
    expect([read(recordings), provider.calls]).toEqual([text, []]);
  });
});

test("what is written answers first, and is neither recorded nor changed", async () => {
  const provider = await upstream();
  const text = "fixtures: [{ match: { userMessage: written }, response: { content: Mine. } }]";
  const fixtures = folder({ "a.yaml": text });
  const recordings = await record(
    provider,
    async (mock) =>
      expect([(await chat(mock, "written")).said, (await chat(mock, "else")).said]).toEqual(["Mine.", "answer 1"]),
    { fixtures },
  );
  expect([read(fixtures, "a.yaml"), read(recordings).includes("written")]).toEqual([text, false]);
});

describe("secrets", () => {
  test("stay off the disk and out of the journal, and replay still matches with other ones", async () => {
    const secrets = (tag) => ({
      header: `header-credential-${tag}`,
      query: `query-credential-${tag}`,
      known: `known-environment-${tag}`,
      pattern: `sk-proj-${tag}0123456789abcdefghij`,
    });
    const ask = (mock, { header, query, known, pattern }) =>
      post(
        `${mock.url}/v1/chat/completions?key=${query}`,
        { model: "m", stream: true, messages: [user(`Keys: ${header} ${known} and ${pattern}.`)] },
        { authorization: `Bearer ${header}`, "openai-organization": "org-credential", cookie: "id=cookie-credential" },
      );
    const first = secrets("A");
    stubEnv({ SHOP_PASSWORD: first.known });
    const echo = [`It is ${first.known.slice(0, 9)}`, first.known.slice(9, 14), `${first.known.slice(14)}, a token`]
      .map((piece) => chunk(piece))
      .join("");
    const provider = await upstream((response) =>
      response.writeHead(200, { ...SSE, "set-cookie": "a=set-credential" }).end(echo + chunk("", "stop")),
    );
    let journal;
    const recordings = await record(provider, async (mock) => {
      await ask(mock, first);
      journal = JSON.stringify(mock.journal());
    });
    expect(read(recordings) + journal).not.toMatch(/credential|known-env|ironment|sk-proj/);
    expect(provider.calls[0].headers.authorization).toBe(`Bearer ${first.header}`);
    const { status, text } = await ask(await replaying(recordings), secrets("B"));
    expect([status, text]).toEqual([
      200,
      chunk("It is [REDACTED]") + chunk("") + chunk(", a token") + chunk("", "stop"),
    ]);
  });

  test("the environment's key replaces the dummy, for its own provider alone", async () => {
    stubEnv({ OPENAI_API_KEY: "the-openai-key", ANTHROPIC_API_KEY: undefined });
    const provider = await upstream();
    await record(provider, async (mock) => {
      await chat(mock, "hi", { headers: { authorization: `Bearer ${mock.env.OPENAI_API_KEY}`, "x-test-id": "a" } });
      await post(`${mock.url}/v1/messages`, { model: "m", max_tokens: 9, messages: [user("hi")] });
    });
    expect(
      provider.calls.map(({ headers }) => [headers.authorization, headers["x-api-key"], headers["x-test-id"]]),
    ).toEqual([
      ["Bearer the-openai-key", undefined, undefined],
      [undefined, undefined, undefined],
    ]);
  });

  test("another vendor's host gets that vendor's key, whatever the upstream is called", () => {
    const sent = (env) =>
      upstreamHeaders({ name: "openai", url: new URL("https://api.deepseek.com") }, {}, "/", env).headers.authorization;
    expect([sent({ OPENAI_API_KEY: "a" }), sent({ OPENAI_API_KEY: "a", DEEPSEEK_API_KEY: "b" })]).toEqual([
      undefined,
      "Bearer b",
    ]);
  });
});

test.each([
  ["http://host", "/v1/chat/completions?a=1", "/v1/chat/completions?a=1"],
  ["http://host/v1/", "/v1/chat/completions", "/v1/chat/completions"],
  ["http://host/api/v1", "/v1/chat/completions", "/api/v1/chat/completions"],
  ["http://host/openai", "/v1/models", "/openai/v1/models"],
])("the upstream %s gets %s as %s", (url, requested, expected) => {
  expect(upstreamPath({ name: "a", url: new URL(url) }, requested, undefined)).toBe(expected);
});

test("nothing is forwarded for a provider that was not named, or for another site's page", async () => {
  const provider = await upstream();
  const mock = await startMock({ recordings: folder(), record: true, providers: { anthropic: provider.url } });
  expect((await chat(mock, "hi")).error).toContain("--provider-openai URL");
  expect((await chat({ url: `${mock.url}/via/${new URL(provider.url).host}` }, "hi")).status).toBe(404);
  expect(
    (
      await post(
        `${mock.url}/v1/messages`,
        { model: "m", max_tokens: 9, messages: [user("hi")] },
        { origin: "https://example.test" },
      )
    ).status,
  ).toBe(403);
  expect(provider.calls).toEqual([]);
});

test.each([
  [["--record"], /nowhere to send requests/],
  [["--recordings", "nowhere"], /nowhere: no such folder/],
])("serve %j exits 2", async (flags, message) => {
  expect(await tableread(["serve", ...flags], { cwd: folder() })).toMatchObject({
    code: 2,
    stderr: expect.stringMatching(message),
  });
});

const THIRD_PARTY = "third-party-0123456789";

test.each([
  ["an MCP server's URL", { mcp_servers: [{ url: `https://mcp.test/sse?exaApiKey=${THIRD_PARTY}` }] }],
  ["an MCP tool's URL", { tools: [{ type: "mcp", server_url: `https://mcp.test/?token=${THIRD_PARTY}` }] }],
  [
    "a container",
    { tools: [{ type: "shell", environment: { network_policy: { domain_secrets: [{ value: THIRD_PARTY }] } } }] },
  ],
  ["a gateway's api_key", { api_key: THIRD_PARTY }],
  ["the page's address", { headers: { referer: `http://localhost/?token=${THIRD_PARTY}` } }],
])("a credential in %s reaches neither the journal nor the disk, and replay matches", async (_place, fields) => {
  const recordings = await record(await upstream(), (mock) => chat(mock, "hi", fields));
  const mock = await replaying(recordings);
  expect((await chat(mock, "hi", fields)).said).toBe("answer 1");
  const kept = read(recordings) + JSON.stringify(mock.journal());
  expect(kept).not.toContain(THIRD_PARTY);
  expect(kept).toContain("[REDACTED]");
});
