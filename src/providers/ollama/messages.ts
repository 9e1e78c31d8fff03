import type { Message } from "../../conversation/ModelRequest.js";
import { partsOfType, type Part, type ToolCallPart } from "../../conversation/parts.js";
import { optionalArray, requiredObject } from "../shared/fields.js";
import * as go from "./goFields.js";

export function decodeMessages(value: unknown): Message[] {
  const messages = optionalArray(value, "messages").map(decodeMessage);
  nameResultsByOrder(messages);
  return messages;
}

export function contentParts(text: string, images: unknown, imagesAt: string): Part[] {
  const media = optionalArray(images, imagesAt).map((image, index): Part => {
    go.text(image, `${imagesAt}[${index}]`);
    return { type: "media", kind: "image" };
  });
  return text === "" ? media : [{ type: "text", text }, ...media];
}

function decodeMessage(value: unknown, index: number): Message {
  const at = `messages[${index}]`;
  const message = go.struct(value, at);
  const role = go.text(message.role, `${at}.role`).toLowerCase();
  const text = go.text(message.content, `${at}.content`);
  if (role === "tool") {
    const callId = go.text(message.tool_call_id, `${at}.tool_call_id`);
    const name = go.text(message.tool_name, `${at}.tool_name`) || undefined;
    return { role, parts: [{ type: "toolResult", callId, name, text }] };
  }
  const parts = contentParts(text, message.images, `${at}.images`);
  if (role === "user" || role === "system") return { role, parts };
  // Any role is taken, and left to the model's template: some read `control` or `document`.
  if (role !== "assistant") return { role: "system", wireRole: role, parts };
  const thinking = go.text(message.thinking, `${at}.thinking`);
  const reasoning: Part[] = thinking ? [{ type: "reasoning", text: thinking }] : [];
  const calls = optionalArray(message.tool_calls, `${at}.tool_calls`).map((call, position) =>
    decodeToolCall(call, `${at}.tool_calls[${position}]`),
  );
  return { role, parts: [...reasoning, ...parts, ...calls] };
}

function decodeToolCall(value: unknown, at: string): Part {
  const call = go.struct(value, at);
  const { name, arguments: input } = go.struct(call.function, `${at}.function`);
  return {
    type: "toolCall",
    id: go.text(call.id, `${at}.id`),
    name: go.text(name, `${at}.function.name`),
    arguments: JSON.stringify(requiredObject(input ?? {}, `${at}.function.arguments`)),
  };
}

/** A result need carry neither an id nor a name. The model then goes by its place among the results. */
function nameResultsByOrder(messages: Message[]): void {
  let calls: ToolCallPart[] = [];
  let position = 0;
  for (const { role, parts } of messages) {
    if (role === "assistant") {
      calls = partsOfType(parts, "toolCall");
      position = 0;
    }
    for (const result of partsOfType(parts, "toolResult")) {
      const call = calls[position++];
      if (!result.callId || !call?.id) result.name ??= call?.name;
    }
  }
}
