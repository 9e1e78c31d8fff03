import { isObject, type JsonObject } from "../../support/json.js";
import type { Call } from "../Codec.js";
import { InvalidRequest } from "../InvalidRequest.js";
import * as field from "../shared/fields.js";

// On a thread the provider holds the conversation, and a request has only what is new. The SDK's tool runner uses one
// unless it is told not to.

export const THREAD_NOT_FOUND = "thread_not_found";

/** The request as it would be without a thread: with the thread's system prompt, tools and messages. */
export function withThread(call: Call): Call {
  const { body, memory } = call;
  const thread = field.objectOrEmpty(body.thread);
  if (thread.type !== "continue") return call;
  const id = field.requiredString(thread.previous_message_id, "thread.previous_message_id");
  const held = memory.get(`thread:${id}`);
  if (!isObject(held)) {
    throw new InvalidRequest(
      `thread.previous_message_id: No thread was found for '${id}'. Send the whole conversation with thread: {"type": "create"}.`,
      { status: 404, code: THREAD_NOT_FOUND },
    );
  }
  const messages = [...field.objectsOrNone(held.messages), ...field.requiredArray(body.messages, "messages")];
  return { ...call, body: { ...body, ...held, messages } };
}

/** Holds the conversation, with this reply, under the reply's id. */
export function keepThread(call: Call, id: string, content: () => JsonObject[]): void {
  if (!isObject(call.body.thread)) return;
  const { system, tools, messages } = withThread(call).body;
  const reply = { role: "assistant", content: content() };
  const added = reply.content.length > 0 ? [reply] : [];
  call.memory.set(`thread:${id}`, { system, tools, messages: [...field.objectsOrNone(messages), ...added] });
}
