import type { PlainRoute } from "../Codec.js";
import * as field from "../shared/fields.js";

const CATEGORIES = [
  "harassment",
  "harassment/threatening",
  "hate",
  "hate/threatening",
  "illicit",
  "illicit/violent",
  "self-harm",
  "self-harm/instructions",
  "self-harm/intent",
  "sexual",
  "sexual/minors",
  "violence",
  "violence/graphic",
];

function forEachCategory<Value>(value: Value): Record<string, Value> {
  return Object.fromEntries(CATEGORIES.map((name) => [name, value]));
}

/** Flags nothing, so that an app that screens each line goes on to the model. */
export const moderations: PlainRoute = {
  kind: "plain",
  method: "POST",
  path: /\/moderations$/,

  answer(call) {
    const { input, model } = call.body;
    const inputs = typeof input === "string" ? [input] : field.filledArray(input, "input");
    // A list of parts is one input.
    const length = inputs.every((each) => typeof each === "string") ? inputs.length : 1;
    const result = {
      flagged: false,
      categories: forEachCategory(false),
      category_scores: forEachCategory(0),
      category_applied_input_types: forEachCategory(["text"]),
    };
    const results = Array.from({ length }, () => result);
    return { id: call.id("modr-"), model: field.stringOr(model, "omni-moderation-latest"), results };
  },
};
