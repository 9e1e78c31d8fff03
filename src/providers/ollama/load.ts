import type { JsonObject } from "../../support/json.js";
import type { Call } from "../Codec.js";
import { optionalArray } from "../shared/fields.js";
import * as go from "./goFields.js";
import { timestamp } from "./time.js";

/** The answer to a request with nothing to reply to, which only loads or unloads the model. Plain JSON, never a stream. */
export function loadAnswer(call: Call): JsonObject | undefined {
  const { model, messages, prompt, keep_alive } = go.struct(call.body, "body");
  const isChat = call.path.endsWith("/chat");
  if (isChat ? optionalArray(messages, "messages").length > 0 : go.text(prompt, "prompt") !== "") return undefined;
  const unloads = keep_alive === 0 || (typeof keep_alive === "string" && /^0+[a-z]*$/.test(keep_alive));
  return {
    model: go.requiredModel(model),
    created_at: timestamp(call.now),
    ...(isChat ? { message: { role: "assistant", content: "" } } : { response: "" }),
    done: true,
    done_reason: unloads ? "unload" : "load",
  };
}
