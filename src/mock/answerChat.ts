import { nameToolResults } from "../conversation/history.js";
import { explainMiss } from "../fixtures/explainMiss.js";
import { commit, resolve } from "../fixtures/resolve.js";
import type { ChatRoute } from "../providers/Codec.js";
import { explained } from "../support/wording.js";
import { complete } from "./complete.js";
import { describeRequest, type Exchange } from "./Exchange.js";
import { failureOutgoing, jsonOutgoing, type Outgoing } from "./Outgoing.js";
import { Refusal } from "./Refusal.js";
import { DEFAULT_CHUNK_SIZE, splitText } from "./splitText.js";

/** decode and check the request → resolve → complete the reply → encode */
export function answerChat(route: ChatRoute, exchange: Exchange): Outgoing {
  const { state, scope, visit, codec, call } = exchange;
  const request = route.decode(call);
  nameToolResults(request.messages);
  visit.request = request;

  const question = { request, context: visit.context, library: scope.library(state.shared), progress: scope.progress };
  const resolution = resolve(question);
  if (!resolution) {
    throw new Refusal(
      "no_fixture_match",
      explained(`No fixture matched ${describeRequest(visit)}`, explainMiss(question)),
    );
  }
  const { answer, delivery } = resolution.fixture ?? resolution.step;
  visit.resolution = resolution;
  commit(resolution, scope.progress);
  if (answer.kind === "failure") return failureOutgoing(answer.failure, codec, call);

  if (answer.kind === "embedding") throw new Error("an embedding fixture matched a chat request");
  const completion = complete(answer.reply, request, { now: call.now, toolCallId: () => route.toolCallId(call) });
  visit.completion = completion;
  const turn = { call, request, completion };
  if (!request.stream) return jsonOutgoing(200, route.whole(turn));
  const { contentType, frames } = route.stream(turn, (text) =>
    splitText(text, delivery.chunkSize ?? DEFAULT_CHUNK_SIZE),
  );
  return { status: 200, headers: { "content-type": contentType, "cache-control": "no-cache" }, frames, streamed: true };
}
