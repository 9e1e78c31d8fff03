import type { Call, Codec } from "../Codec.js";
import { decodeChat, decodeGenerate } from "./decode.js";
import { embed, legacyEmbeddings } from "./embeddings.js";
import { chatEncoder, errorBody, generateEncoder } from "./encode.js";
import { loadAnswer } from "./load.js";
import { listModels, showModel } from "./models.js";
import { createParser } from "./parse.js";

/** Clients turn features on by version, so this is one that has all that the mock serves. */
const VERSION = "0.13.0";

function toolCallId(call: Call): string {
  return call.id("call_", 8).toLowerCase();
}

const CHAT_ROUTE = { kind: "chat", method: "POST", toolCallId, withoutFixture: loadAnswer } as const;

export const ollama: Codec = {
  api: "ollama",
  error: (failure) => ({ body: errorBody(failure) }),
  createParser,
  routes: [
    { ...CHAT_ROUTE, path: /\/api\/chat$/, decode: decodeChat, ...chatEncoder },
    { ...CHAT_ROUTE, path: /\/api\/generate$/, decode: decodeGenerate, ...generateEncoder },
    { kind: "embedding", method: "POST", path: /\/api\/embed$/, ...embed },
    { kind: "embedding", method: "POST", path: /\/api\/embeddings$/, ...legacyEmbeddings },
    { kind: "plain", method: "GET", path: /\/api\/tags$/, answer: listModels },
    { kind: "plain", method: "POST", path: /\/api\/show$/, answer: showModel },
    { kind: "plain", method: "GET", path: /\/api\/version$/, answer: () => ({ version: VERSION }) },
  ],
};
