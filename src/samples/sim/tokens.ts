import { CHARACTERS_PER_TOKEN } from "../../conversation/tokens.js";
import type { Reading } from "./Reading.js";
import type { Problem, SampleReport } from "./Report.js";

/** Wide, since ours is an estimate: it catches text that was lost or repeated wholesale. */
const MAX_FACTOR = 2;
const SLACK_TOKENS = 16;
/** Some providers count the markup that the model wraps a call in. */
const SLACK_PER_CALL = 48;

/** Reasoning that the upstream counts apart is left out on both sides, since streams hide it or give a summary. */
export function countTokens(reading: Reading, evidence: Reading): SampleReport["tokens"] {
  const { outputTokens: upstream = null, reasoningTokens = 0 } = evidence;
  if (reading !== evidence && reading.outputTokens !== undefined) return { upstream, ours: reading.outputTokens };
  if (upstream === null || reasoningTokens === 0 || reasoningTokens > upstream)
    return { upstream, ours: estimate(reading) };
  return { upstream: upstream - reasoningTokens, ours: estimate({ ...reading, reasoning: "" }) };
}

/** By bytes, since a character of Chinese takes more tokens than a Latin one. */
function estimate({ text, reasoning, toolCalls }: Reading): number {
  const calls = toolCalls.map((call) => JSON.stringify(call)).join("");
  return Math.ceil(Buffer.byteLength(text + reasoning + calls) / CHARACTERS_PER_TOKEN);
}

export function tokenMismatch({ upstream, ours }: SampleReport["tokens"], calls: number): Problem[] {
  const slack = SLACK_TOKENS + calls * SLACK_PER_CALL;
  if (upstream === null || Math.abs(upstream - ours) <= slack) return [];
  if (Math.max(upstream, ours) <= MAX_FACTOR * Math.min(upstream, ours)) return [];
  const message = `The upstream counted ${upstream} output tokens, and the replay ${ours}. The tolerance is a factor of ${MAX_FACTOR}, or ${slack} tokens. Look for lost or repeated text, or output that the provider counts but does not stream.`;
  return [{ code: "token-mismatch", message }];
}
