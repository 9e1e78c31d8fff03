import type { IncomingMessage } from "node:http";
import { isObject, type JsonObject } from "../support/json.js";
import { messageOf } from "../support/UserError.js";
import { Refusal } from "./Refusal.js";

const MAX_BODY_BYTES = 64 * 2 ** 20;

/** The client hung up before its request was complete. */
export class ClientGone extends Error {}

export function readBody(request: IncomingMessage): Promise<Buffer> {
  return new Promise((resolve, reject) => {
    let chunks: Buffer[] = [];
    let size = 0;
    request.on("data", (chunk: Buffer) => {
      size += chunk.length;
      if (size <= MAX_BODY_BYTES) return void chunks.push(chunk);
      chunks = [];
      reject(new Refusal("too_large", "The request body is larger than the limit of 64 MiB. Send less."));
    });
    request.on("end", () => resolve(Buffer.concat(chunks)));
    request.on("error", () => reject(new ClientGone()));
  });
}

export function parseBody(bytes: Buffer): JsonObject {
  if (bytes.length === 0) return {};
  let body: unknown;
  try {
    body = JSON.parse(bytes.toString());
  } catch (error) {
    throw new Refusal("invalid_request", `The request body is not valid JSON: ${messageOf(error)}`);
  }
  if (!isObject(body)) throw new Refusal("invalid_request", "The request body must be a JSON object.");
  return body;
}
