import { messageOf } from "../support/UserError.js";
import { DriverFault, type AppAnswer, type Driver, type DriverFunction, type HttpDriverConfig } from "./Driver.js";
import { postMessages } from "./postMessages.js";
import { readAnswer, valuesOf } from "./readAnswer.js";
import type { TracedClient } from "./TracedClient.js";

/** Starts a new conversation. */
export function createDriver(
  config: HttpDriverConfig | DriverFunction,
  client: TracedClient,
  env: NodeJS.ProcessEnv,
): Driver {
  client.forgetCookies();
  const play = typeof config === "function" ? config : postMessages(config, env);
  return {
    async play({ messages }, signal) {
      try {
        const answer = await play({
          url: client.origin,
          traceId: client.traceId,
          messages: structuredClone(messages),
          fetch: (path, init) => client.fetch(path, { signal, ...init }),
          signal,
        });
        if (typeof answer === "string") return { readings: [answer], values: valuesOf(answer) };
        if (answer instanceof Response)
          return await answerOf(answer, client, typeof config === "function" ? undefined : config.reply);
        throw new Error("it returned neither text nor a Response");
      } catch (error) {
        // fetch gives a network failure a cause. Anything else went wrong on our side of the wire.
        throw error instanceof Error && error.cause ? error : new DriverFault(messageOf(error));
      }
    },
  };
}

async function answerOf(response: Response, client: TracedClient, field: string | undefined): Promise<AppAnswer> {
  const body = await response.text();
  const { readings, error } = readAnswer(body, field);
  const request = client.exchanges.at(-1)?.request;
  const values = field === undefined ? valuesOf(body) : readings.flatMap(valuesOf);
  const answer = { readings, body, values, sent: request?.body, emptyField: readings.join("") ? undefined : field };
  const asked = request ? `${request.method} ${new URL(request.url).pathname}` : "The app";
  if (response.ok)
    return error ? { ...answer, body: error, error: `${asked} answered with an error in its body` } : answer;
  const location = response.headers.get("location");
  return { ...answer, error: `${asked} answered ${response.status}${location ? `, to ${location}` : ""}` };
}
