import type { Codec } from "../Codec.js";
import { openaiError } from "../shared/openaiError.js";

export const openaiResponses: Codec = { api: "openai-responses", error: openaiError, routes: [] };
