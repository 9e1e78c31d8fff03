import { readNdjson } from "../framing/readNdjson.js";
import { eventParser } from "../shared/eventParser.js";
import { objectOrEmpty } from "../shared/fields.js";
import { numberIn, objectsIn, textIn } from "../shared/lenient.js";
import type { StreamParser } from "../StreamParser.js";

export function createParser(): StreamParser {
  return eventParser(readNdjson, (line, parsed) => {
    // /api/generate puts on the line itself what /api/chat puts in a message.
    const output = objectOrEmpty(line.message ?? line);
    parsed.text += textIn(output.content ?? output.response);
    parsed.reasoning += textIn(output.thinking);
    for (const call of objectsIn(output.tool_calls)) {
      const { name, arguments: given } = objectOrEmpty(call.function);
      const id = textIn(call.id) || undefined;
      parsed.toolCalls.push({ id, name: textIn(name), arguments: JSON.stringify(given ?? {}) });
    }
    parsed.complete = line.done === true;
    parsed.outputTokens = numberIn(line.eval_count) ?? parsed.outputTokens;
  });
}
