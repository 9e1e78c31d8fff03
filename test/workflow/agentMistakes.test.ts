import { describe, expect, test } from "vitest";
import { aiSdk } from "../../src/workflow/adapters/ai-sdk/index.js";
import { openaiAgents } from "../../src/workflow/adapters/openai-agents/index.js";
import { runWorkflow } from "../../src/workflow/index.js";
import { clerks, MAILING } from "./agentKit.js";

test("generateText with no stopWhen stops after its first tool, as it does in the app", async () => {
  const { providers, ai } = await clerks();
  await expect(runWorkflow(aiSdk(ai.settings), "Mail Ada", { providers, script: MAILING })).rejects.toThrow(
    /not played through.*Check stopWhen/s,
  );
});

test("an OpenAI agent that needs more than its ten turns fails, as it does in the app", async () => {
  const { providers, openai } = await clerks();
  const script = [...Array.from({ length: 10 }, () => MAILING[1]), { say: "Done." }];
  const run = (options) => runWorkflow(openaiAgents(openai.agent, options), "Mail Ada", { providers, script });
  expect((await run({})).error.message).toContain("Max turns (10)");
  expect((await run({ runOptions: { maxTurns: 11 } })).status).toBe("completed");
});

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
