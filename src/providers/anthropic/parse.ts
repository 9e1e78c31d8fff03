import { readSse } from "../framing/readSse.js";
import { eventParser } from "../shared/eventParser.js";
import { objectOrEmpty } from "../shared/fields.js";
import { numberIn, textIn } from "../shared/lenient.js";
import type { ParsedCall, StreamParser } from "../StreamParser.js";

export function createParser(): StreamParser {
  const blocks = new Map<unknown, { call: ParsedCall; streamed: string }>();
  return eventParser(readSse, (event, parsed, name) => {
    const content = objectOrEmpty(event.content_block ?? event.delta);
    parsed.text += textIn(content.text);
    parsed.reasoning += textIn(content.thinking);
    switch (textIn(event.type) || name) {
      case "message_start":
        blocks.clear();
        parsed.complete = false;
        break;
      case "content_block_start":
        if (content.type === "tool_use") {
          const input = JSON.stringify(content.input ?? {});
          const call = { id: textIn(content.id) || undefined, name: textIn(content.name), arguments: input };
          blocks.set(event.index, { call, streamed: "" });
          parsed.toolCalls.push(call);
        }
        break;
      case "content_block_delta": {
        // The opening `input` stands until a fragment that is not empty comes.
        const block = blocks.get(event.index);
        if (block && content.partial_json) block.call.arguments = block.streamed += textIn(content.partial_json);
        break;
      }
      case "message_delta":
        parsed.outputTokens = numberIn(objectOrEmpty(event.usage).output_tokens) ?? parsed.outputTokens;
        parsed.complete ||= Boolean(content.stop_reason);
        break;
      case "message_stop":
        parsed.complete = true;
    }
  });
}
