import { replay, runWorkflow } from "tableread/workflow";
import { expect, test } from "vitest";
import triage from "../triage.ts";

// Delete the file to record it again.
const fixture = new URL("../recordings/triage.json", import.meta.url);
const answers = { approve: "yes" };

test("C4: the recorded ticket is filed as it was", async () => {
  const run = await runWorkflow(triage, { text: "Production is down!" }, { answers, fixture });
  expect(run.result).toBe("filed as high");
});

test("C4: another ticket is a drift", async () => {
  const run = runWorkflow(triage, { text: "A typo on the home page" }, { answers, fixture });
  await expect(run).rejects.toThrow(/classify_ticket.*"Production is down!".*"A typo on the home page"/s);
});

test("C4: a recording can be written inline", async () => {
  const calls = replay([{ tool: "classify_ticket", step: "classify", data: { severity: "low" } }]);
  const run = await runWorkflow(triage, { text: "Production is down!" }, { answers, fixture: calls });
  expect(run.result).toBe("filed as low");
});
