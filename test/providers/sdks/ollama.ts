import { Ollama } from "ollama";

export const ollama = {
  name: "Ollama",
  async ask(mock, { text, tools = [], stream, after, maxTokens, stop }) {
    const response = await new Ollama({ host: mock.url }).chat({
      model: "qwen3:4b",
      messages: [{ role: "user", content: text }, ...(after?.reply.followUp(after.results) ?? [])],
      tools: tools.map((tool) => ({ type: "function", function: tool })),
      options: { num_predict: maxTokens, stop },
      think: true,
      stream,
    });
    const message = { role: "assistant", content: "", thinking: "", tool_calls: [] };
    let last;
    for await (last of stream ? response : [response]) {
      message.content += last.message.content;
      message.thinking += last.message.thinking ?? "";
      message.tool_calls.push(...(last.message.tool_calls ?? []));
    }
    const calls = message.tool_calls.map((call) => ({ name: call.function.name, arguments: call.function.arguments }));
    return {
      text: message.content,
      reasoning: message.thinking,
      calls,
      finish: last.done_reason,
      usage: { input: last.prompt_eval_count, output: last.eval_count },
      followUp: (results) => [
        message,
        ...calls.map(({ name }, index) => ({ role: "tool", tool_name: name, content: results[index] })),
      ],
    };
  },
  statusOf: (error) => error.status_code,
};
