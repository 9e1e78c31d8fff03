import { createContractFake, runWorkflow } from "tableread/workflow";
import { expect, test } from "vitest";
import { classifyTicket } from "../classifyTicket.ts";
import triage from "../triage.ts";

test("C5: the workflow shows whatever the grader says", async () => {
  const grader = createContractFake(classifyTicket).returnsOnce({ severity: "high" });
  const run = await runWorkflow(triage, { text: "A typo" }, { fakes: [grader] });
  expect(run.parkView()?.prompt).toBe("File this ticket as high severity?");
  expect(grader.calls).toEqual([{ text: "A typo" }]);
});

test("C5: the fake cannot say what the grader never would", () => {
  // @ts-expect-error The types refuse it too.
  expect(() => createContractFake(classifyTicket).returns({ severity: "urgent" })).toThrow("breaks its resultSchema");
});
