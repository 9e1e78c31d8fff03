import type { Codec } from "../Codec.js";
import { openaiError } from "../shared/openaiError.js";

export const gemini: Codec = { api: "gemini", error: openaiError, routes: [] };
