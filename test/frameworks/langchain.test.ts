import { ChatAnthropic } from "@langchain/anthropic";
import { BaseLanguageModel } from "@langchain/core/language_models/base";
import { HumanMessage } from "@langchain/core/messages";
import { tool } from "@langchain/core/tools";
import { ChatOpenAI } from "@langchain/openai";
import { afterEach, beforeEach, describe, expect, test, vi } from "vitest";
import { z } from "zod";
import { answering, startMock } from "../support/mock.js";

const MODELS = {
  ChatOpenAI: ({ env }) =>
    new ChatOpenAI({
      model: "gpt-4o",
      apiKey: env.OPENAI_API_KEY,
      configuration: { baseURL: env.OPENAI_BASE_URL },
      maxRetries: 0,
    }),
  ChatAnthropic: ({ env }) =>
    new ChatAnthropic({
      model: "claude-haiku-4-5",
      apiKey: env.ANTHROPIC_API_KEY,
      anthropicApiUrl: env.ANTHROPIC_BASE_URL,
      maxRetries: 0,
    }),
};

const weather = tool(({ city }) => (city === "Oslo" ? "rain" : "sun"), {
  name: "weather",
  description: "The weather in a city",
  schema: z.object({ city: z.string() }),
});

beforeEach(() => {
  // Tracing would call LangSmith, and counting tokens would download a tokenizer.
  for (const name of ["LANGSMITH_TRACING", "LANGSMITH_TRACING_V2", "LANGCHAIN_TRACING", "LANGCHAIN_TRACING_V2"]) {
    vi.stubEnv(name, undefined);
  }
  vi.spyOn(BaseLanguageModel.prototype, "getNumTokens").mockResolvedValue(0);
});

afterEach(() => {
  vi.unstubAllEnvs();
  vi.restoreAllMocks();
});

async function streamed(model, messages) {
  let reply;
  for await (const chunk of await model.stream(messages)) reply = reply?.concat(chunk) ?? chunk;
  return reply;
}

describe.each(Object.entries(MODELS))("%s", (_name, modelFor) => {
  test.each([false, true])("a tool loop, stream: %s", async (stream) => {
    const mock = await startMock();
    mock.script([
      { user: "Oslo or Rome?" },
      {
        parallel: [
          { call: "weather", args: { city: "Oslo" }, result: "rain" },
          { call: "weather", args: { city: "Rome" }, result: "sun" },
        ],
      },
      { say: "Go to Rome, where the sun is shining." },
    ]);
    const model = modelFor(mock).bindTools([weather]);
    const ask = (messages) => (stream ? streamed(model, messages) : model.invoke(messages));

    const question = new HumanMessage("Oslo or Rome?");
    const calling = await ask([question]);
    expect(calling.tool_calls).toMatchObject([{ args: { city: "Oslo" } }, { args: { city: "Rome" } }]);
    const results = await Promise.all(calling.tool_calls.map((call) => weather.invoke(call)));
    const answer = await ask([question, calling, ...results]);

    expect(answer.text).toBe("Go to Rome, where the sun is shining.");
    expect(answer.usage_metadata.output_tokens).toBeGreaterThan(0);
    expect(mock.journal().map(({ request }) => request.stream)).toEqual([stream, stream]);
    mock.verify();
  });

  const forecast = { city: "Oslo", degrees: 7 };

  test.each([
    ["jsonSchema", { content: JSON.stringify(forecast) }, { responseFormat: { type: "json_schema" } }],
    [
      "functionCalling",
      { toolCalls: [{ name: "forecast", arguments: forecast }] },
      { toolChoice: { names: ["forecast"] } },
    ],
  ])("structured output by %s", async (method, response, request) => {
    const mock = await answering(response);
    const schema = z.object({ city: z.string(), degrees: z.number() });
    const model = modelFor(mock).withStructuredOutput(schema, { name: "forecast", method });
    expect(await model.invoke("The forecast, please.")).toEqual(forecast);
    expect(mock.journal()).toMatchObject([{ request }]);
  });
});
