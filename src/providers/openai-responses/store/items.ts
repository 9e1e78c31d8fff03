import { isObject, type JsonObject } from "../../../support/json.js";
import type { Memory } from "../../Codec.js";
import { stringOr, stringsOrNone } from "../../shared/fields.js";

const itemKey = (id: unknown): string => `openai-item:${stringOr(id)}`;
const followerKey = (id: unknown): string => `openai-follower:${stringOr(id)}`;

/** Makes items available to `item_reference`. */
export function saveItems(memory: Memory, items: JsonObject[]): void {
  for (const item of items) memory.set(itemKey(item.id), item);
}

export function findItem(memory: Memory, id: string): JsonObject | undefined {
  const item = memory.get(itemKey(id));
  return isObject(item) ? item : undefined;
}

export function deleteItems(memory: Memory, items: JsonObject[]): void {
  for (const { id } of items) {
    memory.delete(itemKey(id));
    memory.delete(followerKey(id));
  }
}

export function saveFollowers(memory: Memory, output: JsonObject[]): void {
  for (const [index, { type, id }] of output.entries()) {
    const next = output[index + 1];
    if (type === "reasoning" && next) memory.set(followerKey(id), stringsOrNone([next.id, next.call_id]));
  }
}

/** The ids by which the item after a reasoning item is known: its own and, for a call, the call's. */
export function followerIds(memory: Memory, reasoningId: string): string[] {
  return stringsOrNone(memory.get(followerKey(reasoningId)));
}
