import type { ReplyPart } from "../../conversation/Reply.js";
import { partTokens } from "../../conversation/tokens.js";
import type { JsonObject } from "../../support/json.js";
import type { ReplyStream, Split, Turn } from "../Codec.js";
import { argumentsObject } from "../shared/argumentsObject.js";
import { arrayStream, sseStream, type Chunk } from "./framing.js";
import { outputOf, type Output } from "./output.js";
import { isVertex } from "./target.js";
import { usageMetadata } from "./usage.js";

export function whole(turn: Turn): unknown {
  const output = outputOf(turn);
  const parts = output.parts.map((part, index, { length }) => ({
    ...wirePart(part, output),
    ...(index === length - 1 && closingSignature(output)),
  }));
  return responder(turn)(parts, output.finishReason);
}

export function stream(turn: Turn, split: Split): ReplyStream {
  const output = outputOf(turn);
  const respond = responder(turn);
  const pieces = output.parts.flatMap((part): ReplyPart[] =>
    part.type === "toolCall" ? [part] : split(part.text).map((text) => ({ ...part, text })),
  );
  let tokensSent = 0;
  const chunks = pieces.map((piece): Chunk => {
    if (piece.type !== "reasoning") tokensSent += partTokens([piece]);
    const delta = piece.type === "toolCall" ? piece.arguments : piece.text;
    return { value: respond([wirePart(piece, output)], undefined, tokensSent), delta };
  });
  const closing = pieces.length > 0 ? [{ text: "", ...closingSignature(output) }] : [];
  chunks.push({ value: respond(closing, output.finishReason) });
  const { query } = turn.call;
  return (query.get("alt") ?? query.get("$alt")) === "sse" ? sseStream(chunks) : arrayStream(chunks);
}

/** Every chunk is a whole response, and all of one stream share an id. */
function responder(turn: Turn): (parts: JsonObject[], finishReason?: string, tokensSent?: number) => JsonObject {
  const { call, request, completion } = turn;
  const shared = {
    modelVersion: completion.model,
    createTime: isVertex(call) ? new Date(completion.created * 1000).toJSON() : undefined,
    responseId: completion.id ?? call.id("", 22),
  };
  return (parts, finishReason, tokensSent) => {
    const content = { parts: parts.length > 0 ? parts : undefined, role: completion.role ?? "model" };
    return {
      candidates: Array.from({ length: request.choices ?? 1 }, (_, index) => ({ content, finishReason, index })),
      usageMetadata: usageMetadata(turn, tokensSent),
      ...shared,
    };
  };
}

function wirePart(part: ReplyPart, { firstCall, signature }: Output): JsonObject {
  if (part.type === "text") return { text: part.text };
  if (part.type === "reasoning") return { text: part.text, thought: true };
  return {
    functionCall: { name: part.name, args: argumentsObject(part), id: part.id || undefined },
    thoughtSignature: part === firstCall ? signature : undefined,
  };
}

function closingSignature({ firstCall, signature }: Output): JsonObject {
  return firstCall ? {} : { thoughtSignature: signature };
}
