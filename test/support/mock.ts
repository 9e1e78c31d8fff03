import { onTestFinished } from "vitest";
import { createMock } from "../../src/index.js";

/** A mock that is closed when the test ends. */
export async function startMock(options = {}) {
  const mock = await createMock(options);
  onTestFinished(() => mock.close());
  return mock;
}

/** A mock that gives every request this response. */
export function answering(response, options = {}) {
  return startMock({ fixtures: [{ match: {}, response, ...options }] });
}

export async function send(url, { method = "GET", body, headers, signal } = {}) {
  const response = await fetch(url, {
    method,
    signal,
    headers: { "content-type": "application/json", ...headers },
    body: body === undefined || typeof body === "string" || body instanceof Uint8Array ? body : JSON.stringify(body),
  });
  const text = await response.text();
  const json =
    text && response.headers.get("content-type")?.includes("application/json") ? JSON.parse(text) : undefined;
  return {
    status: response.status,
    headers: response.headers,
    code: response.headers.get("x-tableread-error"),
    text,
    json,
  };
}

export function post(url, body, headers) {
  return send(url, { method: "POST", body, headers });
}

/** The JSON of each `data:` line. */
export function sseData(text) {
  return [...text.matchAll(/^data: (\{.*)$/gm)].map(([, data]) => JSON.parse(data));
}

export const user = (content) => ({ role: "user", content });
export const assistant = (content) => ({ role: "assistant", content });
export const result = (id, content) => ({ role: "tool", tool_call_id: id, content });

/** An assistant message with calls, each given as [id, name, arguments]. */
export const calls = (...list) => ({
  role: "assistant",
  content: null,
  tool_calls: list.map(([id, name, args = {}]) => ({
    id,
    type: "function",
    function: { name, arguments: JSON.stringify(args) },
  })),
});

export const offer = (...names) =>
  names.map((name) => ({ type: "function", function: { name, parameters: { type: "object" } } }));

/** One OpenAI chat request. `said` is the reply's text, `called` its tools' names, and `error` a refusal's message. */
export async function chat({ url }, messages, { headers, ...fields } = {}) {
  const body = { model: "gpt-4o", messages: typeof messages === "string" ? [user(messages)] : messages, ...fields };
  const response = await post(`${url}/v1/chat/completions`, body, headers);
  const message = response.json?.choices?.[0].message;
  const called = message?.tool_calls?.map((call) => call.function.name);
  return { ...response, message, said: message?.content, called, error: response.json?.error?.message };
}
