import { geminiFor, vertexFor } from "../../support/google.js";

const FINISHES = { STOP: "stop", MAX_TOKENS: "length" };

const adapter = (name, clientFor, model) => ({
  name,
  async ask(mock, { text, tools = [], stream, after, maxTokens, stop }) {
    const { models } = clientFor(mock);
    const request = {
      model,
      contents: [{ role: "user", parts: [{ text }] }, ...(after?.reply.followUp(after.results) ?? [])],
      config: {
        // The SDK rewrites the declarations that it is given.
        tools: tools.length > 0 ? [{ functionDeclarations: structuredClone(tools) }] : undefined,
        maxOutputTokens: maxTokens,
        stopSequences: stop,
        thinkingConfig: { includeThoughts: true },
      },
    };
    const chunks = [];
    if (stream) for await (const chunk of await models.generateContentStream(request)) chunks.push(chunk);
    else chunks.push(await models.generateContent(request));

    const contents = chunks.map(({ candidates }) => candidates[0].content);
    const parts = contents.flatMap((content) => content.parts ?? []);
    const calls = parts.flatMap((part) => part.functionCall ?? []);
    const { candidates, usageMetadata } = chunks.at(-1);
    const { promptTokenCount, candidatesTokenCount = 0, thoughtsTokenCount = 0 } = usageMetadata;
    return {
      text: parts.map((part) => (part.thought ? "" : (part.text ?? ""))).join(""),
      reasoning: parts.map((part) => (part.thought ? part.text : "")).join(""),
      calls: calls.map((call) => ({ name: call.name, arguments: call.args })),
      finish: FINISHES[candidates[0].finishReason],
      usage: { input: promptTokenCount, output: candidatesTokenCount + thoughtsTokenCount },
      followUp: (results) => [
        ...contents,
        {
          role: "user",
          parts: calls.map((call, index) => ({
            functionResponse: { id: call.id, name: call.name, response: { output: results[index] } },
          })),
        },
      ],
    };
  },
  statusOf: (error) => error.status,
});

export const gemini = adapter("Gemini", geminiFor, "gemini-3-flash-preview");
export const vertex = adapter("Vertex", vertexFor, "gemini-2.5-flash");
