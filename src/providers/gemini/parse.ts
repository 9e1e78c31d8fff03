import { isObject, type JsonObject } from "../../support/json.js";
import { readArrayOrSse } from "../framing/readArrayOrSse.js";
import { Choices } from "../shared/Choices.js";
import { eventParser } from "../shared/eventParser.js";
import { objectOrEmpty } from "../shared/fields.js";
import { numberIn, objectsIn, textIn } from "../shared/lenient.js";
import type { ParsedStream, StreamParser } from "../StreamParser.js";

export function createParser(): StreamParser {
  const choices = new Choices();
  let blocked = false;
  return eventParser(readArrayOrSse, (chunk, parsed) => {
    for (const candidate of objectsIn(chunk.candidates)) {
      const index = numberIn(candidate.index) ?? 0;
      choices.note(index, candidate.finishReason);
      if (index === 0) for (const part of objectsIn(objectOrEmpty(candidate.content).parts)) readPart(part, parsed);
    }
    // A blocked prompt gets no candidate, and so no finish reason.
    blocked ||= Boolean(objectOrEmpty(chunk.promptFeedback).blockReason);
    parsed.complete = blocked || choices.allFinished;

    const usage = objectOrEmpty(chunk.usageMetadata);
    const [answer, thoughts] = [usage.candidatesTokenCount, usage.thoughtsTokenCount].map(numberIn);
    if ((answer ?? thoughts) !== undefined) parsed.outputTokens = (answer ?? 0) + (thoughts ?? 0);
    parsed.reasoningTokens = thoughts ?? parsed.reasoningTokens;
  });
}

function readPart({ text, thought, functionCall }: JsonObject, parsed: ParsedStream): void {
  parsed[thought ? "reasoning" : "text"] += textIn(text);
  if (!isObject(functionCall)) return;
  const { id, name, args } = functionCall;
  parsed.toolCalls.push({ id: textIn(id) || undefined, name: textIn(name), arguments: JSON.stringify(args ?? {}) });
}
