import { nameToolResults } from "../conversation/history.js";
import type { ModelRequest } from "../conversation/ModelRequest.js";
import type { Call, ChatRoute } from "../providers/Codec.js";
import type { Exchange } from "./Exchange.js";
import { parseBody } from "./parseBody.js";

/** Up to here, a decoded request takes little more room than the means to decode it again. */
const KEPT_DECODED_BYTES = 2048;

/** Decodes a request, and lets the journal have it. Of a large one, it holds just the bytes wherever they are enough. */
export function decodeChat(route: ChatRoute, { call, visit, usedState }: Exchange): ModelRequest {
  const request = decode(route, call);
  const keep = visit.bytes.length <= KEPT_DECODED_BYTES || usedState();
  visit.request = keep ? kept(request) : decodedAgain(route, call, visit.bytes);
  return request;
}

function decode(route: ChatRoute, call: Call): ModelRequest {
  const request = route.decode(call);
  nameToolResults(request.messages);
  return request;
}

// Closures of one function share what they hold, so these two stand apart.

function kept(request: ModelRequest): () => ModelRequest {
  return () => request;
}

function decodedAgain(route: ChatRoute, call: Call, bytes: Buffer): () => ModelRequest {
  const emptied = { ...call, body: {} };
  return () => decode(route, { ...emptied, body: parseBody(bytes) });
}
