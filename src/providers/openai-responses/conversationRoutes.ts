import type { JsonObject } from "../../support/json.js";
import type { Call, PlainRoute } from "../Codec.js";
import { InvalidRequest } from "../InvalidRequest.js";
import * as field from "../shared/fields.js";
import { listedItem, readItems } from "./items.js";
import { decodeMessages } from "./messages.js";
import { itemList, itemPage } from "./page.js";
import {
  deleteConversation,
  removeFromConversation,
  requireConversation,
  saveConversation,
  type Conversation,
} from "./store/conversations.js";
import { saveItems } from "./store/items.js";

const MAX_ITEMS_AT_ONCE = 20;

const CONVERSATION = /\/conversations\/(?<id>[^/]+)$/;
const ITEMS = /\/conversations\/(?<id>[^/]+)\/items$/;
const ITEM = /\/conversations\/(?<id>[^/]+)\/items\/(?<itemId>[^/]+)$/;

export const conversationRoutes: PlainRoute[] = [
  { kind: "plain", method: "POST", path: /\/conversations$/, answer: create },
  { kind: "plain", method: "GET", path: CONVERSATION, answer: (call) => resource(addressed(call)) },
  { kind: "plain", method: "POST", path: CONVERSATION, answer: update },
  { kind: "plain", method: "DELETE", path: CONVERSATION, answer: remove },
  { kind: "plain", method: "POST", path: ITEMS, answer: addItems },
  { kind: "plain", method: "GET", path: ITEMS, answer: (call) => itemPage(addressed(call).items, call.query) },
  { kind: "plain", method: "GET", path: ITEM, answer: addressedItem },
  { kind: "plain", method: "DELETE", path: ITEM, answer: removeItem },
];

function create(call: Call): unknown {
  const conversation = {
    id: call.id("conv_", 48),
    createdAt: call.now,
    metadata: readMetadata(call),
    items: takeItems(call, field.optionalArray(call.body.items, "items")),
  };
  saveConversation(call.memory, conversation);
  return resource(conversation);
}

function update(call: Call): unknown {
  const conversation = { ...addressed(call), metadata: readMetadata(call) };
  saveConversation(call.memory, conversation);
  return resource(conversation);
}

function remove(call: Call): unknown {
  const { id } = addressed(call);
  deleteConversation(call.memory, id);
  return { id, object: "conversation.deleted", deleted: true };
}

function addItems(call: Call): unknown {
  const conversation = addressed(call);
  const items = takeItems(call, field.requiredArray(call.body.items, "items"), conversation.items);
  saveConversation(call.memory, { ...conversation, items: [...conversation.items, ...items] });
  return itemList(items);
}

function removeItem(call: Call): unknown {
  const conversation = addressed(call);
  removeFromConversation(call.memory, conversation.id, [addressedItem(call)]);
  return resource(conversation);
}

function addressed({ memory, params: { id = "" } }: Call): Conversation {
  return requireConversation(memory, id);
}

function addressedItem(call: Call): JsonObject {
  const { id, itemId } = call.params;
  const item = addressed(call).items.find((candidate) => candidate.id === itemId);
  if (!item) throw new InvalidRequest(`Item with id '${itemId}' not found in conversation '${id}'.`, { status: 404 });
  return item;
}

function readMetadata({ body: { metadata } }: Call): JsonObject {
  return field.requiredObject(metadata ?? {}, "metadata");
}

/** Checks and stores the items that a request adds. */
function takeItems(call: Call, values: unknown[], present: JsonObject[] = []): JsonObject[] {
  if (values.length > MAX_ITEMS_AT_ONCE) {
    const message = `Invalid 'items': array too long. Expected at most ${MAX_ITEMS_AT_ONCE} items, but got ${values.length}.`;
    throw new InvalidRequest(message, { param: "items", code: "array_above_max_length" });
  }
  const entries = readItems(values, "items", call.memory);
  // A malformed item is refused now, and not by each later request that continues the conversation.
  decodeMessages(entries);
  const items = entries.map(({ item }) => listedItem(item, call));
  const ids = new Set(present.map(({ id }) => id));
  for (const [index, { id }] of items.entries()) {
    if (ids.has(id)) {
      const message = `Item '${field.stringOr(id)}' is already in the conversation (in 'items[${index}]').`;
      throw new InvalidRequest(message, { param: "items", code: "item_already_in_conversation" });
    }
  }
  saveItems(call.memory, items);
  return items;
}

function resource({ id, createdAt, metadata }: Conversation): JsonObject {
  return { id, object: "conversation", created_at: createdAt, metadata };
}
