import { tryParseJson } from "../../support/json.js";

interface RequestBody {
  content: RequestInit["body"];
  headers: Record<string, string>;
  /** What to search for credentials. */
  fields: unknown;
}

/** Text, forms and bytes go as they are, and anything else as JSON. */
export function requestBody(body: unknown): RequestBody {
  if (body instanceof URLSearchParams) {
    // As text, so that the artifacts have it.
    const headers = { "content-type": "application/x-www-form-urlencoded" };
    return { content: body.toString(), headers, fields: Object.fromEntries(body) };
  }
  if (body instanceof FormData) return { content: body, headers: {}, fields: Object.fromEntries(body) };
  if (body === undefined || body instanceof Blob || body instanceof Uint8Array)
    return { content: body, headers: {}, fields: undefined };
  if (typeof body === "string")
    return { content: body, headers: {}, fields: tryParseJson(body) ?? Object.fromEntries(new URLSearchParams(body)) };
  return { content: JSON.stringify(body), headers: { "content-type": "application/json" }, fields: body };
}
