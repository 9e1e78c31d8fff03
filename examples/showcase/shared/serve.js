// A small chat server. POST /chat takes { messages } and streams the agent's output as server-sent events.
import { randomUUID } from "node:crypto";
import { createServer } from "node:http";
import { json } from "node:stream/consumers";

/** Agents that wait for an answer, by the cookie of the user who was asked. */
const waiting = new Map();

export function serve(agent) {
  const server = createServer((request, response) => {
    const { pathname } = new URL(request.url, "http://localhost");
    if (pathname === "/healthz") response.end("ok");
    else if (pathname === "/chat" && request.method === "POST") void chat(agent, request, response);
    else response.writeHead(404).end("Not found");
  });
  server.listen(Number(process.env.PORT ?? 3000), "127.0.0.1", () => {
    console.log(`listening on port ${server.address().port}`);
  });
}

async function chat(agent, request, firstResponse) {
  const visitor = /visitor=([\w-]+)/.exec(request.headers.cookie ?? "")?.[1] ?? randomUUID();
  let response = firstResponse;
  response.writeHead(200, { "content-type": "text/event-stream", "set-cookie": `visitor=${visitor}; HttpOnly` });

  const user = {
    show: (event) => response.write(`data: ${JSON.stringify(event)}\n\n`),
    // A question ends this response. The agent goes on in the response to the user's answer.
    ask: (question) =>
      new Promise((resolve) => {
        user.show({ type: "question", question });
        response.end();
        waiting.set(visitor, (answer, nextResponse) => {
          waiting.delete(visitor);
          response = nextResponse;
          resolve(answer);
        });
      }),
  };

  try {
    const { messages } = await json(request);
    const resume = waiting.get(visitor);
    if (resume) return resume(messages.at(-1).content, response);
    await agent(messages, user);
  } catch (error) {
    console.error(error);
    user.show({ type: "error", error: "Sorry, something went wrong." });
  }
  response.end();
}
