import type { ModelRequest } from "./ModelRequest.js";
import type { Finish, ReplyPart } from "./Reply.js";
import { CHARACTERS_PER_TOKEN, partTokens, tokensIn } from "./tokens.js";

interface Limited {
  parts: ReplyPart[];
  finish?: Finish;
  stopSequence?: string;
}

/** What a model would have written of these parts before a stop sequence or the token limit ended it. */
export function withinLimits(parts: ReplyPart[], { stop = [], maxTokens = Infinity }: ModelRequest): Limited {
  const kept: ReplyPart[] = [];
  let tokensLeft = maxTokens;
  for (const written of parts) {
    const hit = written.type === "text" ? firstStop(written.text, stop) : undefined;
    const part = hit && written.type === "text" ? { ...written, text: written.text.slice(0, hit.index) } : written;
    const tokens = partTokens([part]);
    if (tokens > tokensLeft) return { parts: [...kept, ...shortened(part, tokensLeft)], finish: "length" };
    if (hit) return { parts: hit.index > 0 ? [...kept, part] : kept, finish: "stop", stopSequence: hit.sequence };
    kept.push(part);
    tokensLeft -= tokens;
  }
  return { parts };
}

function firstStop(text: string, sequences: string[]): { index: number; sequence: string } | undefined {
  const hits = sequences.map((sequence) => ({ index: sequence ? text.indexOf(sequence) : -1, sequence }));
  return hits.filter(({ index }) => index >= 0).toSorted((a, b) => a.index - b.index)[0];
}

function shortened(part: ReplyPart, tokens: number): ReplyPart[] {
  const room = tokens - (part.type === "toolCall" ? tokensIn(part.name) : 0);
  if (room < 1) return [];
  const cut = (text: string): string =>
    text.slice(0, Math.floor(room) * CHARACTERS_PER_TOKEN).replace(/[\uD800-\uDBFF]$/, "");
  return [part.type === "toolCall" ? { ...part, arguments: cut(part.arguments) } : { ...part, text: cut(part.text) }];
}
