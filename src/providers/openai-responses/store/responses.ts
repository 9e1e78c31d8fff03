import { isObject, type JsonObject } from "../../../support/json.js";
import type { Memory } from "../../Codec.js";
import { objectOrEmpty, objectsOrNone, stringOr } from "../../shared/fields.js";
import { findConversation } from "./conversations.js";

/**
 * One response's own items, and what they continue. A link has a key of its own, because a fixture may give many
 * responses one id, and because a chain outlives the deletion of a response in it.
 */
export interface Link {
  key: string;
  input: JsonObject[];
  output: JsonObject[];
  parentKey?: string;
  conversation?: { id: string; lastItemId: unknown };
}

export interface Thread {
  /** Everything that the model saw, earlier turns included. */
  input: JsonObject[];
  output: JsonObject[];
}

const responseKey = (id: string): string => `openai-response:${id}`;
const linkKey = (key: unknown): string => `openai-link:${stringOr(key)}`;

export function saveResponse(memory: Memory, response: JsonObject, link: Link): void {
  memory.set(linkKey(link.key), link);
  memory.set(responseKey(stringOr(response.id)), { response, key: link.key });
}

export function findResponse(memory: Memory, id: string): { response: JsonObject; key: string } | undefined {
  const stored = memory.get(responseKey(id));
  return isObject(stored) ? { response: objectOrEmpty(stored.response), key: stringOr(stored.key) } : undefined;
}

export function deleteResponse(memory: Memory, id: string): void {
  memory.delete(responseKey(id));
}

/** Undefined when the response is unknown, or when memory has dropped a part of its chain. */
export function findThread(memory: Memory, id: string): Thread | undefined {
  const links: JsonObject[] = [];
  for (let key: unknown = findResponse(memory, id)?.key; key !== undefined; key = links.at(-1)?.parentKey) {
    const link = memory.get(linkKey(key));
    if (!isObject(link)) return undefined;
    links.push(link);
  }
  const [own] = links;
  if (!own) return undefined;
  const input = links
    .toReversed()
    .flatMap((link) => [
      ...conversationBefore(memory, link),
      ...objectsOrNone(link.input),
      ...(link === own ? [] : objectsOrNone(link.output)),
    ]);
  return { input, output: objectsOrNone(own.output) };
}

function conversationBefore(memory: Memory, { conversation }: JsonObject): JsonObject[] {
  if (!isObject(conversation)) return [];
  const items = findConversation(memory, stringOr(conversation.id))?.items ?? [];
  return items.slice(0, items.findIndex(({ id }) => id === conversation.lastItemId) + 1);
}
