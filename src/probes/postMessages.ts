import { randomUUID } from "node:crypto";
import { expand, variablesIn } from "../support/expand.js";
import type { ChatMessage, DriverFunction, HttpDriverConfig } from "./Driver.js";

/** The variables for an app that keeps the history itself. */
export const LINE = "TABLEREAD_LINE";
export const CONVERSATION = "TABLEREAD_CONVERSATION";

/** The `http` driver, for one conversation. */
export function postMessages(
  { path, headers, body = {}, format }: HttpDriverConfig,
  env: NodeJS.ProcessEnv,
): DriverFunction {
  const id = randomUUID();
  const sendsLineAlone = variablesIn(JSON.stringify(body)).includes(LINE);
  return ({ fetch, messages }) => {
    const variables = { ...env, [CONVERSATION]: id, [LINE]: messages.at(-1)?.content };
    const all = new Headers(expand(headers, variables));
    if (!all.has("content-type")) all.set("content-type", "application/json");
    const isUseChat = format === "ai-sdk";
    const sent = {
      ...(isUseChat && { id, trigger: "submit-message" }),
      ...expand(body, variables),
      ...(!sendsLineAlone && { messages: isUseChat ? messages.map(asUiMessage) : messages }),
    };
    return fetch(path, { method: "POST", headers: all, body: JSON.stringify(sent) });
  };
}

/** As the AI SDK's useChat sends it. */
function asUiMessage({ role, content }: ChatMessage, index: number): unknown {
  return { id: `message-${index}`, role, parts: [{ type: "text", text: content }] };
}
