import type { AppAnswer, Driver, DriverConfig, DriverFunction, HttpDriverConfig } from "./Driver.js";
import { readAnswer } from "./readAnswer.js";
import type { TracedClient } from "./TracedClient.js";

/** Starts a new conversation. */
export function createDriver(config: DriverConfig, client: TracedClient): Driver {
  client.forgetCookies();
  const play = typeof config === "function" ? config : postMessages(config);
  return {
    async send(messages, signal) {
      const answer = await play({
        url: client.origin,
        traceId: client.traceId,
        messages: structuredClone(messages),
        fetch: (path, init) => client.fetch(path, { signal, ...init }),
        signal,
      });
      if (typeof answer === "string") return { readings: [answer] };
      if (answer instanceof Response) return answerOf(answer, client);
      throw new Error("the driver function returned neither text nor a Response");
    },
  };
}

function postMessages({ path, headers, body }: HttpDriverConfig): DriverFunction {
  return ({ fetch, messages }) => {
    const all = new Headers(headers);
    if (!all.has("content-type")) all.set("content-type", "application/json");
    return fetch(path, { method: "POST", headers: all, body: JSON.stringify({ ...body, messages }) });
  };
}

async function answerOf(response: Response, client: TracedClient): Promise<AppAnswer> {
  const readings = readAnswer(await response.text());
  if (response.ok) return { readings };
  const request = client.exchanges.at(-1)?.request;
  const asked = request ? `${request.method} ${new URL(request.url).pathname}` : "The app";
  const location = response.headers.get("location");
  return { readings, error: `${asked} answered ${response.status}${location ? `, to ${location}` : ""}` };
}
