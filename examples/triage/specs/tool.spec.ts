import { testTool } from "tableread/workflow";
import { expect, test } from "vitest";
import { classifyTicket } from "../classifyTicket.ts";

const tool = testTool().forTool(classifyTicket);

test.for([
  [0.79, "low"],
  [0.8, "high"],
] as const)("C1: an urgency of %d is %s", async ([urgency, severity]) => {
  const graded = tool.withDependencies({ urgencyOf: async () => urgency }).call({ text: "Help" });
  expect(await graded).toEqual({ data: { severity } });
});

test("C1: an empty ticket is refused", async () => {
  await expect(tool.call({ text: "" })).rejects.toThrow("The arguments of classify_ticket break its schema");
});
