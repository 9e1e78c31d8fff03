import type { Codec } from "../Codec.js";
import { openaiError } from "../shared/openaiError.js";

export const ollama: Codec = { api: "ollama", error: openaiError, routes: [] };
