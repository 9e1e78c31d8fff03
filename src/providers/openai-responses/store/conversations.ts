import { isObject, type JsonObject } from "../../../support/json.js";
import type { Memory } from "../../Codec.js";
import { InvalidRequest } from "../../InvalidRequest.js";
import { objectOrEmpty, objectsOrNone } from "../../shared/fields.js";

export interface Conversation {
  id: string;
  createdAt: number;
  metadata: JsonObject;
  items: JsonObject[];
}

const keyOf = (id: string): string => `openai-conversation:${id}`;

export function findConversation(memory: Memory, id: string): Conversation | undefined {
  const stored = memory.get(keyOf(id));
  if (!isObject(stored)) return undefined;
  const { createdAt, metadata, items } = stored;
  return { id, createdAt: Number(createdAt), metadata: objectOrEmpty(metadata), items: objectsOrNone(items) };
}

export function requireConversation(memory: Memory, id: string): Conversation {
  const conversation = findConversation(memory, id);
  if (!conversation) throw new InvalidRequest(`Conversation with id '${id}' not found.`, { status: 404 });
  return conversation;
}

export function saveConversation(memory: Memory, conversation: Conversation): void {
  memory.set(keyOf(conversation.id), conversation);
}

export function deleteConversation(memory: Memory, id: string): void {
  memory.delete(keyOf(id));
}

export function removeFromConversation(memory: Memory, id: string, items: JsonObject[]): void {
  const conversation = findConversation(memory, id);
  if (!conversation) return;
  const removed = new Set(items.map((item) => item.id));
  saveConversation(memory, { ...conversation, items: conversation.items.filter((item) => !removed.has(item.id)) });
}
