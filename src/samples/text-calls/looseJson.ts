import { jsonrepair } from "jsonrepair";
import { escapeBackslashes } from "./backslashes.js";

/** A path that ends in a backslash, which would swallow its quote; a string; a bracket or comma; anything else. */
const TOKEN =
  /"[A-Za-z]:(?:\\[^"\\\n]+)*\\"(?=\s*[,}\]])|"(?:[^"\\]+|\\[^]?)*"?|'(?:[^'\\]+|\\[^]?)*'?|[{}[\],]|[^"'{}[\],]+/gy;

interface Bracket {
  closer: string;
  /** Where in the output the latest object directly inside began. */
  objectStart?: number;
  /** The model left out the brackets of this list. */
  implied?: boolean;
}

/** The JSON value that `text` opens with, as a model may have written it, and how much of `text` it took. */
export function readLooseJson(text: string): { value: unknown; length: number } {
  const { json, length } = balanced(text);
  try {
    return { value: JSON.parse(jsonrepair(json)), length };
  } catch {
    return { value: undefined, length };
  }
}

/** Finds where the value ends, since prose may follow it, and supplies what jsonrepair would have to guess. */
function balanced(text: string): { json: string; length: number } {
  const output: string[] = [];
  const open: Bracket[] = [];
  let length = 0;
  let previous = "";
  const closeDownTo = (depth: number): void => {
    while (open.length > depth) output.push(open.pop()?.closer ?? "");
  };

  for (const { 0: token, index } of text.matchAll(TOKEN)) {
    if (token.trim() === "") continue;
    if (/^[}\]]$/.test(previous) && !/^[,{}\]"]/.test(token)) break;
    const inside = open.at(-1);
    if (previous === "," && inside?.implied && token !== "{") {
      output.splice(-1, 0, "]");
      open.pop();
    } else if (previous === "," && token === "{" && inside?.closer === "}" && inside.objectStart !== undefined) {
      output[inside.objectStart] = "[{";
      inside.objectStart = undefined;
      open.push({ closer: "]", implied: true });
    }

    if (token === "}" || token === "]") {
      closeDownTo(
        Math.max(
          0,
          open.findLastIndex(({ closer }) => closer === token),
        ),
      );
    } else {
      if (token === "{" && inside && previous !== ",") inside.objectStart = output.length;
      if (token === "{" || token === "[") open.push({ closer: token === "{" ? "}" : "]" });
      output.push(/^(["']).*\1$/s.test(token) ? token[0] + escapeBackslashes(token.slice(1, -1)) + token[0] : token);
    }
    previous = token;
    length = index + token.length;
    if (open.length === 0) break;
  }
  return { json: output.join(""), length };
}
