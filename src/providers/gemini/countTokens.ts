import { inputTokens } from "../../conversation/tokens.js";
import type { Call } from "../Codec.js";
import { decodeContents } from "./contents.js";
import { decodePrompt } from "./decode.js";
import { bodyOf, fieldsOf } from "./protoJson.js";
import { textTokens } from "./usage.js";

/** Apps count pieces of a history, so the rules on the order of turns do not apply. */
export function countTokens(call: Call): unknown {
  const body = bodyOf(call);
  const prompt = fieldsOf(body.generateContentRequest ?? body, "generateContentRequest");
  const totalTokens = inputTokens(decodePrompt(call, prompt, decodeContents(prompt.contents)));
  return { totalTokens, promptTokensDetails: textTokens(totalTokens) };
}
