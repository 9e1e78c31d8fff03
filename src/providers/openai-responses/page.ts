import type { JsonObject } from "../../support/json.js";
import { InvalidRequest } from "../InvalidRequest.js";

const USUAL_LIMIT = 20;
const MAX_LIMIT = 100;

export function itemList(data: JsonObject[], has_more = false): JsonObject {
  return { object: "list", data, first_id: data[0]?.id ?? null, last_id: data.at(-1)?.id ?? null, has_more };
}

/** The page of `items` that the query asks for, newest first unless it says otherwise. */
export function itemPage(items: JsonObject[], query: URLSearchParams): JsonObject {
  const order = query.get("order") || "desc";
  if (order !== "asc" && order !== "desc") throw invalid("order", order, "'asc' or 'desc'");
  const limit = Number(query.get("limit") || USUAL_LIMIT);
  if (!Number.isInteger(limit) || limit < 1) throw invalid("limit", query.get("limit"), "an integer of at least 1");
  if (limit > MAX_LIMIT) throw invalid("limit", query.get("limit"), `at most ${MAX_LIMIT}`);

  const ordered = order === "asc" ? items : items.toReversed();
  const after = query.get("after");
  const start = after ? ordered.findLastIndex(({ id }) => id === after) + 1 : 0;
  if (after && start === 0) throw invalid("after", after, "the id of an item in this list");
  return itemList(ordered.slice(start, start + limit), start + limit < ordered.length);
}

function invalid(param: string, value: string | null, expected: string): InvalidRequest {
  const message = `Invalid '${param}': expected ${expected}, but got '${value}' instead.`;
  return new InvalidRequest(message, { param, code: "invalid_value" });
}
