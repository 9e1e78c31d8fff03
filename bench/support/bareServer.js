// The floor: it parses each request and sends bytes that it made at the start, with no matching, check or journal.
import { readFileSync } from "node:fs";
import { createServer } from "node:http";
import { parseArgs } from "node:util";

const text = { type: "string" };
const { values } = parseArgs({ options: { port: text, fixtures: text, "log-level": text } });
const { response: reply, latency } = JSON.parse(readFileSync(values.fixtures, "utf8")).fixtures.at(-1);
const { content = "", toolCalls } = reply;
const tool_calls = toolCalls?.map((call) => ({ id: "call_bare", type: "function", function: call }));

const envelope = { id: "chatcmpl-bare", created: 0, model: "gpt-4o" };
const whole = JSON.stringify({
  ...envelope,
  object: "chat.completion",
  choices: [{ index: 0, message: { role: "assistant", content, tool_calls }, finish_reason: "stop" }],
});
const frames = [{ role: "assistant" }, ...(content.match(/.{1,20}/gs) ?? []).map((piece) => ({ content: piece })), {}]
  .map((delta) => JSON.stringify({ ...envelope, object: "chat.completion.chunk", choices: [{ index: 0, delta }] }))
  .concat("[DONE]")
  .map((data) => Buffer.from(`data: ${data}\n\n`));
const streamed = Buffer.concat(frames);

function pace(response, began, index = 0) {
  if (index === frames.length) return void response.end();
  const send = () => {
    response.write(frames[index]);
    pace(response, began, index + 1);
  };
  setTimeout(send, Math.max(0, Math.ceil(began + (index + 1) * latency - performance.now())));
}

createServer({ keepAliveTimeout: 0 }, (request, response) => {
  const chunks = [];
  request.on("data", (chunk) => chunks.push(chunk));
  request.on("end", () => {
    const { stream } = JSON.parse(Buffer.concat(chunks).toString());
    response.setHeader("content-type", stream ? "text/event-stream" : "application/json");
    if (latency) pace(response, performance.now());
    else response.end(stream ? streamed : whole);
  });
}).listen({ port: Number(values.port), host: "127.0.0.1", backlog: 4096 });
