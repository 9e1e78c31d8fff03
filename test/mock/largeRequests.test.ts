import { expect, test } from "vitest";
import { calls, chat, result, startMock, user } from "../support/mock.js";

const fixtures = [{ match: {}, response: { content: "Noted." } }];
const long = "é and more ".repeat(1000);

test("a large request reads the same from the journal as a small one", async () => {
  const mock = await startMock({ fixtures });
  for (const text of ["short", long]) await chat(mock, [user(text), calls(["c1", "look"]), result("c1", "sunny")]);
  const [small, large] = mock.requests();
  expect(JSON.stringify(large)).toBe(JSON.stringify(small).replace("short", long));
  expect(mock.journal()[1].request).toEqual(large);
  mock.assertSent({ userMessage: "é and more", afterTool: "look" }, { times: 1 });
});

test("a large request keeps the history that it drew on, after the provider has forgotten it", async () => {
  const mock = await startMock({ fixtures });
  const respond = async (body) => {
    const options = { method: "POST", body: JSON.stringify({ model: "gpt-4o", ...body }) };
    return (await fetch(`${mock.url}/v1/responses`, options)).json();
  };
  const { id } = await respond({ input: "first" });
  await respond({ input: long, previous_response_id: id });
  expect((await fetch(`${mock.url}/v1/responses/${id}`, { method: "DELETE" })).status).toBe(200);
  expect(mock.requests()[1].messages.map(({ parts }) => parts[0].text)).toEqual(["first", "Noted.", long]);
});

test("a full journal reuses the memory of dropped bodies, and no request that is kept or open changes", async () => {
  const mock = await startMock({ fixtures, journalBytes: 100_000 });
  const textOf = (number) => `<${number}>`.repeat(4000 + (number % 5) * 60);
  const hold = mock.hold();
  const held = chat(mock, [user(textOf(10))]);
  await hold.arrived;
  for (let first = 11; first < 51; first += 4)
    await Promise.all([0, 1, 2, 3].map((more) => chat(mock, [user(textOf(first + more))])));
  hold.release();
  await held;
  expect((await hold.ended).body.messages).toEqual([user(textOf(10))]);
  const kept = (await (await fetch(`${mock.url}/__aimock/journal`)).json()).map(({ body }) => body.messages[0].content);
  expect(kept).toEqual(expect.arrayContaining([47, 48, 49, 50].map(textOf)));
  expect(kept.length).toBeLessThan(8);
});
