import type { Codec } from "../Codec.js";
import { decode } from "./decode.js";
import { stream, whole } from "./encode.js";
import { errorBody } from "./error.js";

export const anthropic: Codec = {
  api: "anthropic",
  error: (failure, call) => ({ body: errorBody(failure, call) }),
  routes: [
    {
      kind: "chat",
      method: "POST",
      path: /\/messages$/,
      toolCallId: (call) => call.id("toolu_"),
      decode,
      whole,
      stream,
    },
  ],
};
