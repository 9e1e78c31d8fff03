// The least that an app can be: it passes the messages to the model, and the answer back.
import { createServer, request } from "node:http";
import { json } from "node:stream/consumers";

async function chat(incoming, response) {
  const { messages } = await json(incoming);
  const answer = await new Promise((resolve, reject) => {
    request(`${process.env.OPENAI_BASE_URL}/chat/completions`, { method: "POST" }, resolve)
      .on("error", reject)
      .end(JSON.stringify({ model: "gpt-4o", messages }));
  });
  response.end((await json(answer)).choices[0].message.content);
}

createServer((incoming, response) => void chat(incoming, response).catch(() => response.writeHead(500).end())).listen(
  Number(process.env.PORT),
  "127.0.0.1",
);
