import { openaiChat as codec } from "../../../providers/openai-chat/codec.js";
import { objectOrEmpty, objectsOrNone, stringOr } from "../../../providers/shared/fields.js";
import { checkChatStream } from "../grammar/openaiChat.js";
import { demand, isFilled } from "../grammar/StreamFrames.js";
import { bearer, checkOpenaiError, tokens } from "./openai.js";
import type { Protocol } from "./Protocol.js";

export const openaiChat: Protocol = {
  codec,
  path: "/chat/completions",
  requiredField: "messages",
  headers: bearer,
  checkStream: checkChatStream,
  checkError: checkOpenaiError,

  request: ({ text, model, stream, usage, tools, mustCall, after, schema }) => ({
    model,
    stream,
    stream_options: stream && usage ? { include_usage: true } : undefined,
    messages: [
      { role: "user", content: text },
      ...(after
        ? [
            {
              role: "assistant",
              content: null,
              tool_calls: [
                {
                  id: after.call.id,
                  type: "function",
                  function: { name: after.call.name, arguments: after.call.arguments },
                },
              ],
            },
            { role: "tool", tool_call_id: after.call.id, content: after.result },
          ]
        : []),
    ],
    tools: tools?.map((tool) => ({ type: "function", function: tool })),
    tool_choice: mustCall ? "required" : undefined,
    response_format: schema && { type: "json_schema", json_schema: { name: "answer", strict: true, schema } },
  }),

  readWhole({ id, object, model, choices, usage }) {
    const [choice] = objectsOrNone(choices);
    const message = objectOrEmpty(choice?.message);
    demand(
      isFilled(id) && object === "chat.completion" && isFilled(model),
      'the reply must have an id, a model and object "chat.completion"',
    );
    demand(
      choice?.index === 0 && isFilled(choice.finish_reason) && message.role === "assistant",
      "choices[0] must have its index, a finish_reason and an assistant message",
    );
    const toolCalls = objectsOrNone(message.tool_calls).map((call) => {
      const { name, arguments: text } = objectOrEmpty(call.function);
      demand(
        isFilled(call.id) && call.type === "function" && isFilled(name) && typeof text === "string",
        "a tool call must have an id, a type, a name, and its arguments as text",
      );
      return { id: call.id, name, arguments: text };
    });
    demand(
      (choice.finish_reason === "tool_calls") === toolCalls.length > 0,
      'finish_reason must be "tool_calls" when there are calls, and only then',
    );
    const { prompt_tokens, completion_tokens, total_tokens } = objectOrEmpty(usage);
    demand(
      !usage || total_tokens === (tokens(prompt_tokens) ?? NaN) + (tokens(completion_tokens) ?? NaN),
      "usage.total_tokens must be the sum of prompt_tokens and completion_tokens",
    );
    return {
      text: stringOr(message.content),
      reasoning: stringOr(message.reasoning_content ?? message.reasoning),
      toolCalls,
      inputTokens: tokens(prompt_tokens),
      outputTokens: tokens(completion_tokens),
      citations: objectsOrNone(message.annotations).map((each) => stringOr(objectOrEmpty(each.url_citation).url)),
    };
  },
};
