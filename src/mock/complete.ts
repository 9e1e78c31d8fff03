import type { ModelRequest } from "../conversation/ModelRequest.js";
import { partsOfType } from "../conversation/parts.js";
import type { Completion, Reply } from "../conversation/Reply.js";
import { inputTokens, partTokens } from "../conversation/tokens.js";
import { withinLimits } from "../conversation/withinLimits.js";

interface Stamps {
  now: number;
  toolCallId(): string;
}

/** Fills in what a provider would add to a written reply. */
export function complete(reply: Reply, request: ModelRequest, stamps: Stamps): Completion {
  const { parts: allowed, ...cut } = withinLimits(reply.parts, request);
  const parts = allowed.map((part) =>
    part.type === "toolCall" && !part.id ? { ...part, id: stamps.toolCallId() } : part,
  );
  const outputTokens = reply.usage?.outputTokens ?? Math.min(partTokens(parts), request.maxTokens ?? Infinity);
  return {
    ...reply,
    parts,
    finish: reply.finish ?? (parts.some(({ type }) => type === "toolCall") ? "toolCalls" : "stop"),
    ...cut,
    created: reply.created ?? stamps.now,
    model: reply.model ?? request.model,
    usage: {
      inputTokens: reply.usage?.inputTokens ?? inputTokens(request),
      outputTokens,
      reasoningTokens: Math.min(outputTokens, partTokens(partsOfType(parts, "reasoning"))),
    },
  };
}
