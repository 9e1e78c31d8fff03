import { describe, expect, test } from "vitest";
import { anthropicFor, openaiFor } from "../support/clients.js";
import { folder } from "../support/folder.js";
import { answering, chat, post, send, startMock, user } from "../support/mock.js";
import { record, replaying, upstream } from "../support/upstream.js";

// What a mock's members and control routes do when a recording or an upstream answers.

const askTwice = async (mock) => [await chat(mock, "a"), await chat(mock, "b")];

describe("too few calls fail verify", () => {
  test("with no call at all, in the default scope or another", async () => {
    const recordings = await record(await upstream(), async (mock) => {
      await askTwice(mock);
      await askTwice(mock.scope("other"));
    });
    const mock = await replaying(recordings);
    expect(() => mock.verify()).toThrow(/__default__\.yaml has 2 calls that the app did not make/);
    const scoped = await replaying(recordings);
    scoped.scope("other");
    expect(() => scoped.verify()).toThrow(/1 problem:.*other\.yaml has 2 calls/s);
  });

  test("after close", async () => {
    const mock = await replaying(await record(await upstream(), askTwice));
    await chat(mock, "a");
    await mock.close();
    expect(() => mock.verify()).toThrow("1 call that the app did not make");
  });

  test("in a second pass, though tests may share one pass and reset between them", async () => {
    const mock = await replaying(await record(await upstream(), askTwice));
    for (const line of ["a", "b"]) {
      await chat(mock, line);
      mock.reset();
    }
    mock.verify();
    await chat(mock, "a");
    expect(() => mock.verify()).toThrow("1 call that the app did not make");
  });

  test("when a named recording is to be made", async () => {
    const mock = await startMock({ recordings: folder(), recording: "refund", record: true });
    expect(() => mock.verify()).toThrow(/refund\.yaml was not made, as no call reached it/);
  });
});

test("a stop button's test can be recorded, and sees the same pieces on replay", async () => {
  const stop = async (mock) => {
    const hold = mock.hold({ after: 2 });
    const stream = await openaiFor(mock).chat.completions.create({ model: "m", messages: [user("go")], stream: true });
    await hold.arrived;
    for await (const { choices } of stream) if (choices[0].delta.content === "Once") break;
    expect((await hold.ended).response.aborted).toBe(true);
    mock.verify();
  };
  const provider = await answering({ content: "Once upon a time" }, { chunkSize: 4 });
  await stop(await replaying(await record(provider, stop)));
});

test("a queued error and chaos strike before an upstream or a recording answers", async () => {
  const provider = await upstream();
  const retry = async (mock) => {
    await post(`${mock.url}/__tableread/error`, { status: 503 });
    const statuses = [];
    for (const headers of [{}, { "x-aimock-chaos-ratelimit": "1" }, {}])
      statuses.push((await chat(mock, "hi", { headers })).status);
    expect(statuses).toEqual([503, 429, 200]);
    mock.verify();
  };
  await retry(await replaying(await record(provider, retry)));
  expect(provider.calls).toHaveLength(1);
});

test.each([
  async function openai(mock) {
    const { responses } = openaiFor(mock);
    const { id, output } = await responses.create({ model: "m", input: "first" });
    await responses.create({ model: "m", input: "second", previous_response_id: id });
    await responses.create({ model: "m", input: [{ type: "item_reference", id: output[0].id }, user("third")] });
  },
  async function anthropic(mock) {
    const thread = anthropicFor(mock).beta.messages.thread({ model: "m", max_tokens: 9 });
    for (const line of ["first", "second", "third"]) await thread.send(user(line));
  },
])("assertions see requests that continue what only the provider holds: $name", async (talk) => {
  const mock = await replaying(await record(await answering({ content: "Hi." }), talk));
  await talk(mock);
  expect(mock.requests().map(({ messages }) => messages.at(-1).parts[0].text)).toEqual(["first", "second", "third"]);
  mock.verify();
});

test("a control route behind a base URL is served, and never forwarded", async () => {
  const provider = await upstream();
  const mock = await startMock({ proxyOnly: true, providers: { openai: provider.url } });
  expect((await send(`${mock.env.OPENAI_BASE_URL}/__tableread/verify`)).json).toEqual({ passed: true, problems: [] });
  expect(provider.calls).toEqual([]);
});

test("a miss says that a named upstream is not in use", async () => {
  const mock = await startMock({ providers: { openai: (await upstream()).url } });
  expect((await chat(mock, "hi")).error).toContain("only with --record or --proxy-only");
});
