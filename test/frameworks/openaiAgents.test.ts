import { Agent, OpenAIProvider, Runner, setTracingDisabled, tool } from "@openai/agents";
import { describe, expect, test } from "vitest";
import { z } from "zod";
import { openaiFor } from "../support/clients.js";
import { startMock } from "../support/mock.js";

setTracingDisabled(true);

const HISTORIES = {
  "the app": () => ({}),
  "a conversation": async (client) => ({ conversationId: (await client.conversations.create()).id }),
};

describe.each([false, true])("stream: %s", (stream) => {
  test.each(Object.keys(HISTORIES))("an agent's tool loop, with the history kept by %s", async (keeper) => {
    const mock = await startMock();
    mock.script([
      { user: "Oslo or Rome?" },
      {
        reasoning: "Compare the two.",
        parallel: [
          { call: "weather", args: { city: "Oslo" }, result: "rain" },
          { call: "weather", args: { city: "Rome" }, result: "sun" },
        ],
      },
      { say: "Rome, for the sun." },
    ]);
    const asked = [];
    const weather = tool({
      name: "weather",
      description: "The weather in a city",
      parameters: z.object({ city: z.string() }),
      execute: ({ city }) => {
        asked.push(city);
        return city === "Oslo" ? "rain" : "sun";
      },
    });
    const agent = new Agent({ name: "Guide", instructions: "Be brief.", model: "gpt-5", tools: [weather] });
    const client = openaiFor(mock);
    const runner = new Runner({ modelProvider: new OpenAIProvider({ openAIClient: client }), tracingDisabled: true });

    const result = await runner.run(agent, "Oslo or Rome?", { stream, ...(await HISTORIES[keeper](client)) });
    await result.completed;

    expect(result.finalOutput).toBe("Rome, for the sun.");
    expect(asked).toEqual(["Oslo", "Rome"]);
    mock.verify();
  });
});
