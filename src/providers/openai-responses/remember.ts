import type { JsonObject } from "../../support/json.js";
import type { Call } from "../Codec.js";
import { objectsOrNone } from "../shared/fields.js";
import { conversationId, previousResponseId, readInput } from "./context.js";
import { listedItem } from "./items.js";
import { findConversation, removeFromConversation, saveConversation } from "./store/conversations.js";
import { deleteItems, saveFollowers, saveItems } from "./store/items.js";
import { findResponse, saveResponse, type Link } from "./store/responses.js";

export interface Remembered {
  /** Takes the turn back, so that a retry finds its conversation as it was. */
  replaceWithFailure(failed: JsonObject): void;
}

/** Stores a response and adds its turn to its conversation, unless the request says `store: false`. */
export function remember(call: Call, response: JsonObject): Remembered | undefined {
  const { body, memory } = call;
  if (body.store === false) return undefined;
  const input = readInput(call).map(({ item }) => listedItem(item, call));
  const output = objectsOrNone(response.output);
  const items = [...input, ...output];
  const conversation = findConversation(memory, conversationId(body) ?? "");
  const previous = previousResponseId(body);
  const link: Link = {
    key: call.id(""),
    input,
    output,
    parentKey: previous && findResponse(memory, previous)?.key,
    conversation: conversation && { id: conversation.id, lastItemId: conversation.items.at(-1)?.id },
  };
  saveItems(memory, items);
  saveFollowers(memory, output);
  saveResponse(memory, response, link);
  if (conversation) saveConversation(memory, { ...conversation, items: [...conversation.items, ...items] });
  return {
    replaceWithFailure(failed) {
      deleteItems(memory, output);
      saveResponse(memory, failed, { ...link, output: [] });
      if (conversation) removeFromConversation(memory, conversation.id, items);
    },
  };
}
