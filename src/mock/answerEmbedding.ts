import { embed } from "../conversation/embeddings.js";
import { embeddingFacts } from "../fixtures/Facts.js";
import { commit, resolveEmbedding } from "../fixtures/resolve.js";
import type { EmbeddingRoute } from "../providers/Codec.js";
import type { Exchange } from "./Exchange.js";
import { failureOutgoing, jsonOutgoing, type Outgoing } from "./Outgoing.js";
import { Refusal } from "./Refusal.js";

const MAX_NUMBERS = 2 ** 23;

/** Each input gets its fixture's vector, or else one made from its text: embeddings never miss. */
export function answerEmbedding(route: EmbeddingRoute, { state, scope, visit, codec, call }: Exchange): Outgoing {
  const request = route.decode(call);
  const { model, inputs, dimensions } = request;
  if (inputs.length * dimensions > MAX_NUMBERS) {
    throw new Refusal(
      "too_large",
      `${inputs.length} embeddings of ${dimensions} dimensions are past the limit of ${MAX_NUMBERS} numbers. Send fewer at a time.`,
    );
  }
  const library = scope.library(state.shared);
  const fixtures = inputs.map((input) =>
    resolveEmbedding(embeddingFacts(model, input, visit.context), library, scope.progress),
  );
  for (const fixture of new Set(fixtures)) {
    if (!fixture) continue;
    visit.resolution = { fixture };
    commit(visit.resolution, scope.progress);
    if (fixture.answer.kind === "failure") return failureOutgoing(fixture.answer.failure, codec, call);
  }
  const vectors = inputs.map((input, index) => {
    const answer = fixtures[index]?.answer;
    return answer?.kind === "embedding" ? answer.vector : embed(input, Math.floor(dimensions));
  });
  return jsonOutgoing(200, route.encode(vectors, request, call));
}
