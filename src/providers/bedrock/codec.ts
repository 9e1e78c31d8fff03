import type { Codec } from "../Codec.js";
import { openaiError } from "../shared/openaiError.js";

export const bedrock: Codec = { api: "bedrock", error: openaiError, routes: [] };
