import type { Codec } from "../Codec.js";
import { openaiError } from "../shared/openaiError.js";
import { decode } from "./decode.js";
import { stream, whole } from "./encode.js";

export const openaiChat: Codec = {
  api: "openai-chat",
  error: openaiError,
  routes: [
    {
      kind: "chat",
      method: "POST",
      path: /(?:\/deployments\/(?<deployment>[^/]+))?\/chat\/completions$/,
      toolCallId: (call) => call.id("call_"),
      decode,
      whole,
      stream,
    },
  ],
};
