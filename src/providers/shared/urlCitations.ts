import type { TextPart } from "../../conversation/parts.js";
import type { JsonObject } from "../../support/json.js";

/** A text's sources, with the fields that both of OpenAI's APIs give one. */
export function urlCitations({ text, citations = [] }: TextPart): JsonObject[] {
  return citations.map(({ url, title }) => ({ url, title, start_index: 0, end_index: text.length }));
}
