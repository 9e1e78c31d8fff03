import { inputTokens, tokensIn } from "../../conversation/tokens.js";
import type { Call } from "../Codec.js";
import { requiredObject, requiredString } from "../shared/fields.js";
import { decode } from "./decode.js";

export function countTokens(call: Call): { inputTokens: number } {
  const { converse, invokeModel } = requiredObject(call.body.input, "input");
  if (!invokeModel) {
    return { inputTokens: inputTokens(decode({ ...call, body: requiredObject(converse, "input.converse") })) };
  }
  // This body is in the model's own format, so it is counted as plain text.
  const base64 = requiredString(requiredObject(invokeModel, "input.invokeModel").body, "input.invokeModel.body");
  return { inputTokens: tokensIn(Buffer.from(base64, "base64").toString()) };
}
