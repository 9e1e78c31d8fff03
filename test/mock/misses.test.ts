import { expect, test } from "vitest";
import { folder } from "../support/folder.js";
import { assistant, calls, chat, offer, result, startMock, user } from "../support/mock.js";

const FILE = `fixtures:
  - match: { userMessage: Tell me about shipping }
    response: { content: a }
  - match: { userMessage: Refund my order }
    response: { content: b }
  - match: { userMessage: roll, sequenceIndex: 0 }
    response: { content: c }
  - match: { userMessage: roll, sequenceIndex: 1 }
    response: { content: d }
  - match: { toolCallId: call_1 }
    response: { content: e }
  - match: { userMessage: weather, hasToolResult: false }
    response: { toolCalls: [{ name: get_weather, id: call_1 }] }
  - match: { userMessage: invoice, turnIndex: 0 }
    response: { content: f }
scripts:
  - name: cancel
    steps:
      - user: Cancel my subscription
      - say: Done.
`;

const loaded = () => startMock({ fixtures: folder({ "support.yaml": FILE }) });

test.each([
  ["refund my order", /nearest +\S*support\.yaml:4 +userMessage "Refund my order" differs only in letter case/],
  ["Refund  my order", /support\.yaml:4 .* differs only in white space/],
  ["Refund the order", /nearest +\S*support\.yaml:4 +userMessage "Refund my order" is not in "Refund the order"/],
  ["Cancel the subscription", /nearest +\S*support\.yaml:19 +userMessage "Cancel my subscription"/],
])("a miss on %j names the nearest by file and line", async (text, explanation) => {
  expect((await chat(await loaded(), text)).error).toMatch(explanation);
});

test("a wrong key comes with both values, and with what aimock would have done", async () => {
  const { error } = await chat(await loaded(), [user("hi"), assistant("Hi."), user("my invoice")]);
  expect(error).toMatch(/nearest +\S*support\.yaml:14 +turnIndex is 0, but the request has 1/);
  expect(error).toMatch(/--matching aimock would have matched \S*support\.yaml:14/);
});

test("a sequence that is used up says so, once", async () => {
  const mock = await loaded();
  for (const _ of [0, 1]) await chat(mock, "roll");
  const { error } = await chat(mock, "roll");
  expect(error).toMatch(
    /support\.yaml:8 +the sequence is used up: sequenceIndex is 1, but this match was served 2 times/,
  );
  expect(error).not.toContain("support.yaml:6");
});

test("an id that the app rewrote comes with the afterTool to use", async () => {
  const history = [user("weather"), calls(["own-7", "get_weather"]), result("own-7", "rain")];
  const { error } = await chat(await loaded(), history, { tools: offer("get_weather") });
  expect(error).toContain('the app rewrote "call_1" to "own-7". Match on afterTool: "get_weather"');
});

test("two long prompts are shown where they part", async () => {
  const template = "You are a careful support agent. ".repeat(8);
  const mock = await startMock({
    fixtures: [{ match: { userMessage: `${template}order 42` }, response: { content: "a" } }],
  });
  expect((await chat(mock, `${template}order 43`)).error).toMatch(/order 42" where the request has .*order 43"/);
});
