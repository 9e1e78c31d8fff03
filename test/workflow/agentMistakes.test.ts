import { describe, expect, test } from "vitest";
import { aiSdk } from "../../src/workflow/adapters/ai-sdk/index.js";
import { openaiAgents } from "../../src/workflow/adapters/openai-agents/index.js";
import { runWorkflow } from "../../src/workflow/index.js";
import { clerks, MAILING } from "./agentKit.js";

describe.each([
  ["ai", aiSdk],
  ["openai", openaiAgents],
])("on %s", (framework, adapt) => {
  async function run(mailSettings) {
    const { providers, [framework]: own } = await clerks(mailSettings);
    return runWorkflow(adapt(own.agent), "Mail Ada", { providers, script: MAILING, answers: { send_mail: "yes" } });
  }

  test("an answer for a tool that has lost its needsApproval rejects", async () => {
    await expect(run({})).rejects.toThrow('"send_mail", but it ran without asking');
    expect((await run({ needsApproval: async () => false })).status).toBe("completed");
  });

  test("a misspelt option is named", async () => {
    const { [framework]: own } = await clerks();
    expect(() => adapt(own.agent, { passthrough: ["send_mail"] })).toThrow('Did you mean "passThrough"');
  });
});
