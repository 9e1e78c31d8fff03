import { readArrayOrSse } from "../providers/framing/readArrayOrSse.js";
import { readAwsEventStream } from "../providers/framing/readAwsEventStream.js";
import { readNdjson } from "../providers/framing/readNdjson.js";
import { eventParser } from "../providers/shared/eventParser.js";
import { textIn } from "../providers/shared/lenient.js";
import type { JsonObject } from "../support/json.js";

const FRAMINGS = [
  { framing: readAwsEventStream, tell: () => "bedrock" },
  { framing: readArrayOrSse, tell: tellEvent },
  { framing: readNdjson, tell: (line: JsonObject) => ("done" in line ? "ollama" : undefined) },
];

/** The name of the dialect that the first telling event belongs to. */
export function detectDialect(bytes: Uint8Array): string | undefined {
  for (const { framing, tell } of FRAMINGS) {
    let found: string | undefined;
    const parser = eventParser(framing, (event, _parsed, name) => void (found ??= tell(event, name)));
    parser.push(bytes);
    parser.end();
    if (found) return found;
  }
  return undefined;
}

/** What a stream says that holds nothing but an error, and so shows no dialect. */
export function bareError(bytes: Uint8Array): string | undefined {
  const parser = eventParser(readArrayOrSse, () => {});
  parser.push(bytes);
  return parser.end().error;
}

function tellEvent(event: JsonObject, name: string): string | undefined {
  const type = textIn(event.type) || name;
  if (type.startsWith("response.")) return "openai-responses";
  if (/^(?:message|content_block)_(?:start|delta|stop)$/.test(type)) return "anthropic";
  if ("choices" in event) return "openai-chat";
  if (["candidates", "promptFeedback", "usageMetadata"].some((key) => key in event)) return "gemini";
  if ("v" in event || ["ready", "update_session"].includes(name)) return "deepseek-web";
  return undefined;
}
