import { expect, test } from "vitest";
import { compareJournals } from "../../src/harness/history/compareJournals.js";
import { app, project, runTests } from "../support/project.js";

test("every report shows the first request that differs from the reference's", async () => {
  const faults = {
    loop: app({ FAULT: "no-tool-loop" }),
    loud: app({ FAULT: "shouts" }),
    shy: app({ FAULT: "hides-reply" }),
  };
  const cwd = project({ good: app(), ...faults }, { reference: "good", representative: "order" });
  const { cells, stdout, read } = await runTests(cwd, ["--d5"]);
  expect(cells["loop:order"].comparison.difference).toEqual({
    request: 2,
    fields: [{ field: "request", reference: "sent, ending with tool result: shipped", actual: null }],
  });
  expect(cells["shy:order"].comparison).toEqual({ reference: "good", difference: null });
  expect(cells["good:order"].comparison).toBeUndefined();
  for (const report of [stdout, read("summary.md"), read("report.html")])
    expect(report).toMatch(/good +user: Where is order 42\?\n +loud +user: WHERE IS ORDER 42/);
});

const entry = (id, args, rest) => ({
  request: {
    tools: [],
    messages: [{ role: "assistant", parts: [{ type: "toolCall", id, name: "find", arguments: args }] }],
    ...rest,
  },
});

test("ids, models, limits, streaming and the layout of JSON are no difference", () => {
  const reference = [entry("a", '{"x":1,"y":2}', { model: "gpt", stream: true })];
  const other = { model: "claude", maxTokens: 9, toolChoice: { mode: "auto" } };
  expect(compareJournals(reference, [entry("b", '{ "y": 2, "x": 1 }', other)])).toBeNull();
  expect(compareJournals(reference, [entry("a", '{"x":1,"y":3}')]).request).toBe(1);
});
