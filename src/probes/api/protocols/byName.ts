import { anthropic } from "./anthropic.js";
import { openaiChat } from "./openaiChat.js";
import { openaiResponses } from "./openaiResponses.js";
import type { Protocol, ProtocolName } from "./Protocol.js";

export const PROTOCOLS: Record<ProtocolName, Protocol> = {
  "openai-chat": openaiChat,
  "openai-responses": openaiResponses,
  anthropic,
};
