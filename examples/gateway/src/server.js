// A small gateway: its own keys and model names in front of OpenAI and Anthropic, and an admin API.
import { createServer } from "node:http";
import { text } from "node:stream/consumers";
import { admin } from "./admin.js";
import { proxy } from "./proxy.js";
import { openStore } from "./store.js";

const store = openStore(process.env.GATEWAY_CONFIG ?? "config.json");

async function route(request, response) {
  const [, area, path = ""] = /^\/([^/?]*)([^?]*)/.exec(request.url);
  const call = {
    method: request.method,
    path,
    headers: request.headers,
    body: JSON.parse((await text(request)) || "{}"),
  };
  if (area === "healthz") return [200, { status: "ok" }];
  if (area === "admin") return admin(store, call);
  return area === "v1" ? proxy(store, call, response) : [404, { error: "Not found." }];
}

async function handle(request, response) {
  console.log(request.method, request.url);
  const answer = await route(request, response).catch((error) => [
    502,
    { error: { type: "api_error", message: error.message } },
  ]);
  if (response.headersSent) return;
  response.writeHead(answer[0], { "content-type": "application/json" }).end(JSON.stringify(answer[1]));
}

createServer((request, response) => void handle(request, response)).listen(process.env.PORT ?? 8080, "127.0.0.1");
