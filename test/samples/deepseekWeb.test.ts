import * as fc from "fast-check";
import { expect, test } from "vitest";
import { data, named, parse, snapshot, status } from "../support/streams.js";

const read = (...events) => parse("deepseek-web", events.join(""), [3]);
const more = (v) => data({ p: "response/fragments/-1/content", v });
const answer = (text) => {
  const parsed = read(snapshot(text), status("FINISHED"));
  return [parsed.text, ...parsed.toolCalls.map((call) => [call.name, JSON.parse(call.arguments)])];
};

test("only content paths give text", () => {
  const parsed = read(
    '{"code":0}\n',
    named("ready"),
    snapshot("Hm", { type: "THINKING" }),
    data({ v: "m" }, { p: "response/fragments", o: "APPEND", v: [{ type: "TIP", content: "tip" }] }, { v: "s" }),
    data({ p: "response", o: "BATCH", v: [{ p: "fragments", o: "APPEND", v: [{ type: "RESPONSE", content: "It" }] }] }),
    data({ v: " FINISHED[refer" }, { v: "ence:2]" }, { p: "response/search_status", v: "WIP" }, { v: "FINISHED" }),
    named("title", { content: "A title" }),
    status("FINISHED"),
  );
  expect(parsed).toMatchObject({ text: "It FINISHED", reasoning: "Hmm", complete: true });
});

test("older streams append to two fields", () => {
  const patches = data(
    { p: "response/thinking_content", v: "a" },
    { v: "b" },
    { p: "response/content", v: "c" },
    { v: "d" },
  );
  expect(read(patches)).toMatchObject({ reasoning: "ab", text: "cd" });
});

test.each([
  ["CONTENT_FILTER", status("CONTENT_FILTER"), true],
  ["INCOMPLETE and finish", status("INCOMPLETE") + named("finish"), false],
  ["quasi_status", data({ p: "response/quasi_status", v: "FINISHED" }), false],
  ["a further round that never began", status("FINISHED") + named("ready"), false],
])("whether %s is complete", (_, ending, expected) => {
  expect(read(snapshot("Hi"), ending).complete).toBe(expected);
});

test.each([
  ["all of the text", "one two three", " four"],
  ["all of it and more", "one two three fo", "ur"],
  ["its end", "three", " four"],
  ["its end and more", "two three fo", "ur"],
  ["its start, and then the rest", "one", " two three four"],
  ["nothing", "", " four"],
])("a continuation that repeats %s", (_, repeated, rest) => {
  const parsed = read(
    snapshot("one two three"),
    status("INCOMPLETE"),
    snapshot(repeated),
    more(rest),
    status("FINISHED"),
  );
  expect(parsed).toMatchObject({ text: "one two three four", complete: true });
});

test("the next message of a chat is no repeat", () => {
  expect(read(snapshot("Yes."), status("FINISHED"), snapshot("Yes.", { id: 4 }), status("FINISHED")).text).toBe(
    "Yes.Yes.",
  );
});

test.each([
  '{"tool_calls": [{"name": "look", "input": {"n": 1}}]}',
  '```json\n{"tool_calls": [{"function": {"name": "look", "arguments": "{\\"n\\": 1}"}}]}\n```',
  "{tool_calls: [{name: 'look', args: {n: 1,}}]}",
  '{"tool_calls": [{"name": "look", "input": {"n": 1}}}',
  '{"tool_calls": [{"name": "look", "input": {"n": 1}]}',
  '{"tool_calls": [{"name": "look", "input": {"n": 1}}]',
  '```\n{"tool_calls": [{"name": "look", "input": {"n": 1\n```',
  '<tool_call>{"name": "look", "arguments": {"n": 1}}</tool_call>',
  '<tool_calls>[{"name": "look", "arguments": {"n": 1}}]</tool_calls>',
  '<tool_call name="look">{n: 1}</tool_call>',
  '<invoke name="look"><parameter name="n">1</parameter></invoke>',
  '<tool_calls><tool_call><tool_name>look</tool_name><parameters>{"n": 1}</parameters></tool_call></tool_calls>',
  "<tool_call><name>look</name><arguments><n>1</n></arguments></tool_call>",
  "<tool_call>\n<function=look>\n<parameter=n>\n1\n</parameter>\n</function>\n</tool_call>",
  '<｜DSML｜function_calls><｜DSML｜invoke name="look"><｜DSML｜parameter name="n">1</｜DSML｜parameter></｜DSML｜invoke></｜DSML｜function_calls>',
])("lifts %j", (call) => {
  expect(answer(`Before.\n${call}\nIt's done.`)).toEqual(["Before.\n\nIt's done.", ["look", { n: 1 }]]);
});

test.each([
  '<tool_call>{"name": "look", "arguments": {"n": 1',
  '```xml\n<invoke name="look"><parameter name="n">1</parameter></invoke>\n```',
])("lifts the whole answer %j", (call) => {
  expect(answer(call)).toEqual(["", ["look", { n: 1 }]]);
});

test.each([
  [String.raw`"C:\new\table"`, String.raw`C:\new\table`],
  [String.raw`"C:\\new\\table"`, String.raw`C:\new\table`],
  [String.raw`"D:\Users\my files\"`, "D:\\Users\\my files\\"],
  [String.raw`"type C:\new\table.txt now"`, String.raw`type C:\new\table.txt now`],
  [String.raw`"src\utils\new.ts"`, String.raw`src\utils\new.ts`],
  [String.raw`"Q:\nWhy?\n\tif x:\n"`, "Q:\nWhy?\n\tif x:\n"],
  [String.raw`"match \d+\nthen"`, "match \\d+\nthen"],
  ['"```js\\n}\\n```"', "```js\n}\n```"],
  ['{"a": 1}, {"a": 2}', [{ a: 1 }, { a: 2 }]],
])("reads the argument %s", (written, value) => {
  const block = `{"tool_calls": [{"name": "look", "input": {"value": ${written}, "n": 1}}]}`;
  for (const text of [block, `\`\`\`json\n${block}\n\`\`\``])
    expect(answer(text)).toEqual(["", ["look", { value, n: 1 }]]);
});

test("values in markup keep their text", () => {
  const values = { html: "<![CDATA[</parameter> &amp;]]>", test: "a < b &amp;&amp; c", version: "1.10" };
  const parameters = Object.entries(values).map(([name, value]) => `<parameter name="${name}">${value}</parameter>`);
  expect(answer(`<invoke name="look">${parameters.join("")}</invoke>`)[1][1]).toEqual({
    html: "</parameter> &amp;",
    test: "a < b && c",
    version: "1.10",
  });
});

test.each([
  "Models write a <tool_call> tag.",
  'Write `{"tool_calls": [{"name": "look"}]}` for that.',
  'Like so:\n```xml\n<invoke name="look"></invoke>\n```',
  '{"tool_calls": []}',
  '<tool_call>{"arguments": {}}</tool_call>',
])("leaves %j in the text", (text) => {
  expect(answer(text)).toEqual([text]);
});

test("a model that opens tags without end makes no call", () => {
  expect(answer("<tool_call>".repeat(20_000))).toHaveLength(1);
});

test("no jumble of markup loses the answer's opening", () => {
  const pieces = [
    '{"tool_calls":[{',
    '"name":"a"',
    "<tool_call>",
    "</tool_call>",
    '<invoke name="a">',
    "```",
    ..."{}[],\"'\\`<\n".split(""),
  ];
  const property = fc.property(fc.array(fc.constantFrom(...pieces), { maxLength: 20, size: "max" }), (jumble) => {
    expect(answer(`Start${jumble.join("")}`)[0]).toMatch(/^Start/);
  });
  fc.assert(property, { seed: 7, numRuns: 2000 });
});
