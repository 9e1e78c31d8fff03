import type { ReplyPart } from "../../conversation/Reply.js";
import type { Turn } from "../Codec.js";

/** The reply's parts, with a signature on each thinking block. */
export function signThinking({ call, completion }: Turn): ReplyPart[] {
  return completion.parts.map((part) =>
    part.type === "reasoning" && part.redacted === undefined
      ? { ...part, signature: part.signature ?? call.id("Eq", 62) }
      : part,
  );
}
