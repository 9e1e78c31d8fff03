// A pass-through gateway for the API scenarios' tests. FAULT plants one fault.
import { writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { text } from "node:stream/consumers";
import { setTimeout as delay } from "node:timers/promises";

const { FAULT, OPENAI_BASE_URL, PORT } = process.env;
const dropFrame = (name) => (body) => body.replace(new RegExp(`event: ${name}\\n.*\\n\\n`), "");

const EDITS = {
  "no-done": (body) => body.replace("data: [DONE]\n\n", ""),
  "no-tool-index": (body) => body.replaceAll('"tool_calls":[{"index":0,', '"tool_calls":[{'),
  "one-index-for-two-calls": (body) => body.replaceAll('"tool_calls":[{"index":1,', '"tool_calls":[{"index":0,'),
  "usage-in-wrong-chunk": (body) => body.replace('"usage":null', '"usage":{"completion_tokens":1}'),
  "new-id-each-chunk": (body) => body.replaceAll('"id":"chatcmpl-', (id, offset) => id + offset),
  "no-role": (body) => body.replace('"role":"assistant",', ""),
  "leaked-markup": (body) => body.replace("Let me look.", "Let me look.<tool_call>"),
  "trims-deltas": (body) => body.replaceAll(' "}', '"}'),
  "drops-reasoning": (body) => body.replace(/"reasoning_content":"[^"]*",/, ""),
  "drops-citations": (body) => body.replace(/"annotations":\[.*?\]/, '"annotations":[]'),
  "bare-error": (body) => body.replace(/^\{"error":\{.*/, '{"detail":"Bad request"}'),
  "no-event-names": (body) => body.replace(/^event: .*\n/gm, ""),
  "no-block-stop": dropFrame("content_block_stop"),
  "no-item-added": dropFrame("response.output_item.added"),
};

let inHand = 0;
let lastBody;
let stuck = false;

async function handle(request, response) {
  if (request.url.startsWith("/healthz")) return response.end();
  let body = await text(request);
  if (FAULT === "edits-config") writeFileSync("config.json", "{}");
  if (FAULT === "drops-tool-result") body = body.replace("sleet, 2°C", "");
  if (FAULT === "any-model") body = body.replace(/"model":"[^"]*"/, '"model":"gpt-4o"');
  if (FAULT === "ignores-base64") body = body.replace('"base64"', '"float"');
  if (stuck || (FAULT === "one-at-a-time" && inHand > 0)) return response.writeHead(503).end("Busy");
  if (FAULT === "stuck-after-abort") response.on("close", () => (stuck ||= !response.writableEnded));

  if (FAULT === "greets-then-sticks" && body.includes("Count from")) {
    response.writeHead(200, { "content-type": "text/event-stream" }).write(": hello\n\n");
    await delay(100);
    if (response.destroyed) return undefined;
    response.on("close", () => (stuck = true));
    return fetch(`${OPENAI_BASE_URL}/chat/completions`, { method: "POST", body });
  }

  inHand++;
  const path = request.url.replace("/v1", "");
  const upstream = await fetch(OPENAI_BASE_URL + path, {
    method: request.method,
    body: body || undefined,
    headers: "anthropic-version" in request.headers ? { "anthropic-version": "1" } : {},
  });
  // As on a busy machine: by now, all that the upstream did not hold back has come.
  if (FAULT === "split-character") await delay(400);
  const streamed = upstream.headers.get("content-type").includes("stream");
  response.writeHead(upstream.status, { "content-type": upstream.headers.get("content-type") });
  if (FAULT === "crossed-answers" && !streamed) response.write(await (lastBody ??= upstream.text()));
  else if (EDITS[FAULT]) response.write(EDITS[FAULT](await upstream.text()));
  else
    for await (const bytes of upstream.body)
      response.write(FAULT === "split-character" ? Buffer.from(bytes).toString() : bytes);
  inHand--;
  response.end();
}

createServer((request, response) => void handle(request, response)).listen(PORT, "127.0.0.1");
