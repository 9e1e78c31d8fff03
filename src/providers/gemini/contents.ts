import type { Part } from "../../conversation/parts.js";
import { InvalidRequest } from "../InvalidRequest.js";
import { requiredObject, requiredString, stringOr } from "../shared/fields.js";
import type { WireMessage } from "../shared/wireMessages.js";
import { fieldsOf, repeated } from "./protoJson.js";

/** One side's parts, as they stand in the request. */
export interface Content extends WireMessage {
  /** Its place in the request's `contents`. */
  index: number;
  /** One of its function calls has a thought signature. */
  signed: boolean;
}

/** Chat clients keep each streamed chunk as a content of its own, so the model's neighbouring contents are joined. */
export function decodeContents(value: unknown): Content[] {
  const contents: Content[] = [];
  for (const content of repeated(value).flatMap(decodeContent)) {
    const last = contents.at(-1);
    if (last?.role === "assistant" && content.role === "assistant") {
      for (const part of content.parts) last.parts.push(part);
      last.signed ||= content.signed;
      last.wireItems = (last.wireItems ?? 1) + 1;
    } else contents.push(content);
  }
  return contents;
}

function decodeContent(value: unknown, index: number): Content[] {
  const at = `contents[${index}]`;
  const fields = fieldsOf(value, at);
  const parts = filledParts(fields.parts, `${at}.parts`);
  const role = roleOf(stringOr(fields.role).toLowerCase());
  if (role === "user") return [{ role, parts, index, signed: false }];

  // Some clients send function responses under the model's role.
  const sides: Content[] = [
    { role, parts: parts.filter(({ type }) => type !== "toolResult"), index, signed: hasSignedCall(fields.parts, at) },
    { role: "user", parts: parts.filter(({ type }) => type === "toolResult"), index, signed: false },
  ];
  return sides.filter((side) => side.parts.length > 0);
}

function roleOf(name: string): Content["role"] {
  if (name === "model" || name === "assistant") return "assistant";
  return name === "system" ? "system" : "user";
}

function hasSignedCall(parts: unknown, at: string): boolean {
  return repeated(parts).some((part) => {
    const { functionCall, thoughtSignature } = fieldsOf(part, at);
    return Boolean(functionCall && thoughtSignature);
  });
}

export function filledParts(value: unknown, at: string): Part[] {
  const parts = decodeParts(value, at);
  if (parts.length === 0) throw new InvalidRequest(`${at}: contents.parts must not be empty.`);
  return parts;
}

export function decodeParts(value: unknown, at: string): Part[] {
  return repeated(value).map((part, index) => decodePart(part, `${at}[${index}]`));
}

function decodePart(value: unknown, at: string): Part {
  const part = fieldsOf(value, at);
  if (part.functionCall !== undefined) return decodeCall(part.functionCall, `${at}.functionCall`);
  if (part.functionResponse !== undefined) return decodeResponse(part.functionResponse, `${at}.functionResponse`);
  const media = part.inlineData ?? part.fileData;
  if (media !== undefined) return { type: "media", kind: mediaKind(stringOr(fieldsOf(media, at).mimeType)) };
  if (part.text !== undefined) {
    const text = requiredString(part.text, `${at}.text`);
    if (part.thought !== true) return { type: "text", text };
    return { type: "reasoning", text, signature: stringOr(part.thoughtSignature) || undefined };
  }
  const names = Object.keys(part);
  const kind = names.find((name) => !name.startsWith("thought")) ?? names[0];
  if (kind !== undefined) return { type: "opaque", kind };
  throw new InvalidRequest(`${at}.data: required oneof field 'data' must have one initialized field.`);
}

function decodeCall(value: unknown, at: string): Part {
  const { id, name, args = {} } = fieldsOf(value, at);
  const text = JSON.stringify(requiredObject(args, `${at}.args`));
  return { type: "toolCall", id: stringOr(id), name: stringOr(name), arguments: text };
}

function decodeResponse(value: unknown, at: string): Part {
  const { id, name, response = {} } = fieldsOf(value, at);
  if (!name) throw new InvalidRequest(`${at}.name: Name cannot be empty.`);
  const text = JSON.stringify(requiredObject(response, `${at}.response`));
  return { type: "toolResult", callId: stringOr(id), name: requiredString(name, `${at}.name`), text };
}

function mediaKind(mimeType: string): string {
  return /^(?:image|audio|video)(?=\/)/.exec(mimeType)?.[0] ?? "document";
}
