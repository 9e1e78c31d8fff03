import { isObject } from "../../../support/json.js";
import type { ApiResponse } from "../ApiClient.js";
import { shown } from "../Checks.js";
import type { Conversation } from "../Conversation.js";
import type { Scenario } from "./Scenario.js";

const NO_SUCH_MODEL = "tableread-no-such-model";

/** So that a server which lets the request through gets a 200, and is caught for that. */
const anyReply = { match: {}, response: { content: "This request should have been refused." } };

function checkRefusal(api: Conversation, response: ApiResponse, statuses: number[]): void {
  const { status, json, text } = response;
  if (
    !api.check(`the status is ${statuses.join(" or ")}`, statuses.includes(status), `${status} ${shown(json ?? text)}`)
  )
    return;
  api.parsed(
    "the error is in its protocol's envelope",
    () => api.protocol.checkError(isObject(json) ? json : {}),
    response,
  );
}

export const ERROR_SCENARIOS: Scenario[] = [
  {
    name: "missing-field",
    mayBeRefused: true,
    fixtures: [anyReply],
    async run(api) {
      const { [api.protocol.requiredField]: _left, ...body } = await api.body({ text: "Hello" });
      checkRefusal(api, await api.send(api.protocol.path, body), [400, 422]);
    },
  },
  {
    name: "unknown-model",
    fixtures: [
      {
        match: { model: NO_SUCH_MODEL },
        response: { status: 404, error: { message: "There is no such model.", code: "model_not_found" } },
      },
      anyReply,
    ],
    async run(api) {
      checkRefusal(
        api,
        await api.send(api.protocol.path, await api.body({ text: "Hello", model: NO_SUCH_MODEL })),
        [400, 404],
      );
    },
  },
  {
    name: "wrong-key",
    needs: "key",
    fixtures: [anyReply],
    async run(api) {
      checkRefusal(
        api,
        await api.send(api.protocol.path, await api.body({ text: "Hello" }), { key: "tableread-wrong-key" }),
        [401, 403],
      );
    },
  },
];
