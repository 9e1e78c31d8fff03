import type { Codec } from "../Codec.js";
import { countTokens } from "./countTokens.js";
import { decode } from "./decode.js";
import { stream, whole } from "./encode.js";
import { errorResponse } from "./error.js";
import { createParser } from "./parse.js";

// A model id may be an ARN, and not every client encodes its slash.
export const bedrock: Codec = {
  api: "bedrock",
  error: errorResponse,
  createParser,
  routes: [
    {
      kind: "chat",
      method: "POST",
      path: /\/model\/(?<model>.+)\/converse(?<stream>-stream)?$/,
      toolCallId: (call) => call.id("tooluse_", 22),
      decode,
      whole,
      stream,
    },
    { kind: "plain", method: "POST", path: /\/model\/(?<model>.+)\/count-tokens$/, answer: countTokens },
  ],
};
