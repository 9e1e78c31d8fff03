import { isObject } from "../../support/json.js";
import { readAwsEventStream } from "../framing/readAwsEventStream.js";
import { eventParser } from "../shared/eventParser.js";
import { objectOrEmpty } from "../shared/fields.js";
import { numberIn, textIn } from "../shared/lenient.js";
import type { ParsedCall, StreamParser } from "../StreamParser.js";

export function createParser(): StreamParser {
  const calls = new Map<unknown, ParsedCall>();
  return eventParser(readAwsEventStream, (event, parsed, name) => {
    const call = calls.get(event.contentBlockIndex);
    switch (name) {
      case "messageStart":
        calls.clear();
        parsed.complete = false;
        break;
      case "contentBlockStart": {
        const { toolUse } = objectOrEmpty(event.start);
        if (!isObject(toolUse) || toolUse.type === "server_tool_use") break;
        const opened = { id: textIn(toolUse.toolUseId) || undefined, name: textIn(toolUse.name), arguments: "" };
        calls.set(event.contentBlockIndex, opened);
        parsed.toolCalls.push(opened);
        break;
      }
      case "contentBlockDelta": {
        const { text, reasoningContent, toolUse } = objectOrEmpty(event.delta);
        parsed.text += textIn(text);
        parsed.reasoning += textIn(objectOrEmpty(reasoningContent).text);
        if (call) call.arguments += textIn(objectOrEmpty(toolUse).input);
        break;
      }
      case "messageStop":
        parsed.complete = true;
        break;
      case "metadata":
        parsed.outputTokens = numberIn(objectOrEmpty(event.usage).outputTokens);
    }
  });
}
