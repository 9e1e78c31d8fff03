import type { JsonObject } from "../../support/json.js";
import type { Turn } from "../Codec.js";
import { isVertex } from "./target.js";

/** Thoughts are counted apart from the candidates, and a count of zero is left out. */
export function usageMetadata({ call, request, completion }: Turn, tokensSent = Infinity): JsonObject {
  const { inputTokens, outputTokens, reasoningTokens } = completion.usage;
  const choices = request.choices ?? 1;
  const candidates = Math.min(tokensSent, outputTokens - reasoningTokens) * choices;
  const thoughts = reasoningTokens * choices;
  return {
    promptTokenCount: inputTokens,
    candidatesTokenCount: candidates || undefined,
    totalTokenCount: inputTokens + candidates + thoughts,
    promptTokensDetails: textTokens(inputTokens),
    thoughtsTokenCount: thoughts || undefined,
    ...(isVertex(call) ? { trafficType: "ON_DEMAND" } : { serviceTier: "standard" }),
  };
}

export function textTokens(tokenCount: number): JsonObject[] {
  return [{ modality: "TEXT", tokenCount }];
}
