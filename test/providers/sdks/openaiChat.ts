import { openaiFor } from "../../support/clients.js";

const FINISHES = { stop: "stop", tool_calls: "stop", length: "length" };

export const openaiChat = {
  name: "OpenAI chat",
  async ask(mock, { text, tools = [], stream, after, maxTokens, stop }) {
    const { completions } = openaiFor(mock).chat;
    const request = {
      model: "gpt-4o",
      messages: [{ role: "user", content: text }, ...(after?.reply.followUp(after.results) ?? [])],
      tools: tools.length > 0 ? tools.map((tool) => ({ type: "function", function: tool })) : undefined,
      max_completion_tokens: maxTokens,
      stop,
    };
    // The SDK's accumulator does not know this vendor field, so it keeps only the last piece.
    let reasoning = "";
    const { choices, usage } = stream
      ? await completions
          .stream({ ...request, stream_options: { include_usage: true } })
          .on("chunk", (chunk) => (reasoning += chunk.choices[0]?.delta.reasoning_content ?? ""))
          .finalChatCompletion()
      : await completions.create(request);
    const [{ message, finish_reason }] = choices;
    const calls = message.tool_calls ?? [];
    return {
      text: message.content ?? "",
      reasoning: stream ? reasoning : (message.reasoning_content ?? ""),
      calls: calls.map((call) => ({ name: call.function.name, arguments: JSON.parse(call.function.arguments) })),
      finish: FINISHES[finish_reason],
      usage: { input: usage.prompt_tokens, output: usage.completion_tokens },
      followUp: (results) => [
        message,
        ...calls.map(({ id }, index) => ({ role: "tool", tool_call_id: id, content: results[index] })),
      ],
    };
  },
  statusOf: (error) => error.status,
};
