import { openaiFor } from "../../support/clients.js";

export const openaiResponses = {
  name: "OpenAI Responses",
  lacksStop: true,
  async ask(mock, { text, tools = [], stream, after, maxTokens }) {
    const { responses } = openaiFor(mock);
    const request = {
      model: "gpt-5",
      input: [{ role: "user", content: text }, ...(after?.reply.followUp(after.results) ?? [])],
      tools: tools.map((tool) => ({ type: "function", ...tool })),
      max_output_tokens: maxTokens,
    };
    const { output, incomplete_details, usage } = stream
      ? await responses.stream(request).finalResponse()
      : await responses.create(request);
    const calls = output.filter(({ type }) => type === "function_call");
    const joined = (key) =>
      output
        .flatMap((item) => item[key] ?? [])
        .map((part) => part.text)
        .join("");
    return {
      text: joined("content"),
      reasoning: joined("summary"),
      calls: calls.map((call) => ({ name: call.name, arguments: JSON.parse(call.arguments) })),
      finish: incomplete_details?.reason === "max_output_tokens" ? "length" : "stop",
      usage: { input: usage.input_tokens, output: usage.output_tokens },
      followUp: (results) => [
        ...output,
        ...calls.map(({ call_id }, index) => ({ type: "function_call_output", call_id, output: results[index] })),
      ],
    };
  },
  statusOf: (error) => error.status,
};
