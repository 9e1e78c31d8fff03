import { createOpenAI } from "@ai-sdk/openai";
import { Output, stepCountIs, tool, ToolLoopAgent } from "ai";
import { describe, expect, test } from "vitest";
import { z } from "zod";
import { aiSdk } from "../../src/workflow/adapters/ai-sdk/index.js";
import { runWorkflow } from "../../src/workflow/index.js";
import { upstream } from "../support/upstream.js";
import { agentContract, lookups, MAIL } from "./agentContract.js";

/** A clerk with one tool that asks. `sent` has each address that the real tool ran for. */
async function office({ mail, settings, options, url, plain = false } = {}) {
  const providers = { openai: url ?? (await upstream()).url };
  const model = createOpenAI({ baseURL: `${providers.openai}/v1`, apiKey: "test" })("gpt-4o");
  const sent = [];
  // Frozen, so that any change to them throws.
  const tools = Object.freeze({
    lookup: Object.freeze(tool({ inputSchema: z.object({ id: z.number() }), execute: () => "found" })),
    send_mail: Object.freeze(
      tool({
        inputSchema: z.object({ to: z.string() }),
        needsApproval: true,
        execute: ({ to }) => (sent.push(to), { sent: to }),
        ...mail,
      }),
    ),
  });
  const all = Object.freeze({ model, tools, ...settings });
  const workflow = aiSdk(plain ? all : new ToolLoopAgent(Object.freeze({ id: "clerk", ...all })), options);
  const run = (own, input = "Mail Ada") => runWorkflow(workflow, input, { providers, ...own });
  return { run, workflow, providers, sent };
}

agentContract(office, {
  adapter: aiSdk,
  entry: "ai-sdk",
  peer: "ai",
  keys: { text: "text", conversation: "messages" },
  forBob: ({ to }) => to === "bob",
  signalIn: ([, { abortSignal }]) => abortSignal,
  stateless: { providerOptions: { openai: { store: false } } },
});

describe("what the AI SDK alone has", () => {
  test("generateText's settings serve as an agent, with parsed output", async () => {
    const { run } = await office({
      plain: true,
      settings: { stopWhen: stepCountIs(5), output: Output.object({ schema: z.object({ ok: z.boolean() }) }) },
    });
    const done = await run({ script: [...lookups(1), MAIL, { say: { ok: true } }], answers: { send_mail: "yes" } });
    expect([done.path, done.result.output]).toEqual([["agent", "lookup", "agent", "send_mail", "agent"], { ok: true }]);
  });

  test.each([true, false])("the user's stopWhen holds (plain settings: %s)", async (plain) => {
    const { run } = await office({ plain, settings: { stopWhen: stepCountIs(2) } });
    expect((await run({ script: lookups(2) })).result).toMatchObject({ finishReason: "tool-calls", output: undefined });
  });

  test("tools from prepareCall go through the run, and a streaming one gives its last value", async () => {
    const prepareCall = ({ options, ...call }) => ({
      ...call,
      tools: {
        lookup: tool({
          inputSchema: z.object({}),
          async *execute() {
            yield* ["looking", options.found];
          },
        }),
      },
    });
    const { run } = await office({ settings: { prepareCall }, options: { callOptions: { found: "it" } } });
    expect((await run({ script: [{ call: "lookup" }, { say: "Done." }] })).toolCalls).toMatchObject([{ result: "it" }]);
  });
});
