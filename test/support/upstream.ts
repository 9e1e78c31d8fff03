import { once } from "node:events";
import { createServer } from "node:http";
import { text } from "node:stream/consumers";
import { onTestFinished } from "vitest";
import { createMock } from "../../src/index.js";
import { folder } from "./folder.js";
import { startMock } from "./mock.js";

export const completion = (content) =>
  JSON.stringify({ choices: [{ index: 0, message: { role: "assistant", content }, finish_reason: "stop" }] });
export const chunk = (content, finish_reason = null) =>
  `data: ${JSON.stringify({ choices: [{ index: 0, delta: { content }, finish_reason }] })}\n\n`;
export const DONE = "data: [DONE]\n\n";
export const SSE = { "content-type": "text/event-stream" };
export const JSON_TYPE = { "content-type": "application/json" };

const numbered = (response, _call, number) => response.writeHead(200, JSON_TYPE).end(completion(`answer ${number}`));

/** A stand-in provider. `calls` has each request that it got. */
export async function upstream(answer = numbered) {
  const calls = [];
  const handle = async (request, response) => {
    const call = { url: request.url, headers: request.headers, body: await text(request) };
    await answer(response, call, calls.push(call));
  };
  const server = createServer((request, response) => void handle(request, response));
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => {
    server.closeAllConnections();
    server.close();
  });
  return { url: `http://127.0.0.1:${server.address().port}`, calls };
}

/** Records what `act` does, and returns the folder. */
export async function record(provider, act, { recordings = folder(), ...options } = {}) {
  const mock = await createMock({
    recordings,
    record: true,
    providers: { openai: provider.url, anthropic: provider.url },
    ...options,
  });
  try {
    await act(mock);
  } finally {
    await mock.close();
  }
  return recordings;
}

export function replaying(recordings, options = {}) {
  return startMock({ recordings, ...options });
}
