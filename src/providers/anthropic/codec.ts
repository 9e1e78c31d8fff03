import { inputTokens } from "../../conversation/tokens.js";
import type { Codec } from "../Codec.js";
import { decode, decodeAlone, decodePrompt } from "./decode.js";
import { stream, whole } from "./encode.js";
import { errorBody } from "./error.js";
import { modelRoutes } from "./models.js";
import { createParser } from "./parse.js";

export const anthropic: Codec = {
  api: "anthropic",
  error: (failure, call) => ({ body: errorBody(failure, call) }),
  createParser,
  routes: [
    {
      kind: "chat",
      method: "POST",
      path: /\/messages$/,
      toolCallId: (call) => call.id("toolu_"),
      decode,
      decodeAlone,
      whole,
      stream,
    },
    {
      kind: "plain",
      method: "POST",
      path: /\/messages\/count_tokens$/,
      answer: (call) => ({ input_tokens: inputTokens(decodePrompt(call)) }),
    },
    ...modelRoutes,
  ],
};
