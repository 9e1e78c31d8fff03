import { createParser } from "eventsource-parser";
import { isObject, tryParseJson } from "../support/json.js";

const MAX_DEPTH = 32;

/**
 * The texts that a front end could show from a body, whatever its format. A stream's pieces are joined by the
 * field that they stand in, so no stream protocol has to be known. The longest reading comes first.
 */
export function readAnswer(body: string): string[] {
  const fields = new Map<string, string>();
  const add = (field: string, value: unknown, depth: number): void => {
    if (typeof value === "string") fields.set(field, (fields.get(field) ?? "") + value);
    else if (depth > MAX_DEPTH) return;
    else if (Array.isArray(value)) for (const item of value) add(field, item, depth + 1);
    else if (isObject(value)) {
      const kind = typeof value.type === "string" ? value.type : "";
      for (const [key, item] of Object.entries(value))
        if (key !== "type") add(`${field}/${kind}.${key}`, item, depth + 1);
    }
  };
  for (const { name, data } of piecesOf(body)) {
    const value = tryParseJson(data);
    // "42" in a plain-text stream is text, although it parses.
    add(name, typeof value === "string" || (typeof value === "object" && value) ? value : data, 0);
  }
  return [...[...fields.values()].toSorted((a, b) => b.length - a.length), body];
}

function piecesOf(body: string): { name: string; data: string }[] {
  if (tryParseJson(body) !== undefined) return [{ name: "", data: body }];
  const events: { name: string; data: string }[] = [];
  createParser({ onEvent: ({ event = "", data }) => events.push({ name: event, data }) }).feed(`${body}\n\n`);
  if (events.length > 0) return events.filter(({ data }) => data !== "[DONE]");
  // JSON lines, each perhaps behind a tag as in `0:"text"`.
  return body.split("\n").flatMap((line) => {
    const [, name = "", data = ""] = /^(\w:)?(.*)$/s.exec(line) ?? [];
    return tryParseJson(data) === undefined ? [] : [{ name, data }];
  });
}
