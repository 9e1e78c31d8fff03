import type { ModelRequest } from "../../conversation/ModelRequest.js";
import { partsOfType } from "../../conversation/parts.js";
import { objectOrEmpty } from "../../providers/shared/fields.js";
import { canonicalJson, tryParseJson } from "../../support/json.js";
import type { Check } from "./Checks.js";
import type { Question } from "./protocols/Protocol.js";

/** A scripted upstream gives the right answer even to a request that lost a part, where a model would not. */
export function checkPassedOn(question: Question, sent: ModelRequest, check: Check): void {
  const { system, tools = [], mustCall, schema, after } = question;
  const reaches = (what: string, holds: boolean): boolean =>
    check(`${what} reaches the upstream`, holds, "journal.json has what the server sent it");
  const fieldsOf = (each: unknown): string[] => Object.keys(objectOrEmpty(objectOrEmpty(each).properties));
  // A server may move these into the prompt.
  const whole = JSON.stringify(sent);

  if (system) reaches("the system prompt", whole.includes(system));
  if (schema)
    reaches(
      "the answer's schema",
      fieldsOf(schema).every((field) => whole.includes(field)),
    );
  for (const { name, parameters } of tools) {
    const passed = fieldsOf(sent.tools.find((tool) => tool.name === name)?.parameters);
    reaches(
      "the tool's schema",
      fieldsOf(parameters).every((field) => passed.includes(field)),
    );
  }
  if (mustCall) reaches("tool_choice", sent.toolChoice?.mode === "required");
  if (after) {
    const calls = sent.messages.flatMap(({ parts }) => partsOfType(parts, "toolCall"));
    reaches(
      "the earlier call, with its arguments,",
      calls.some((call) => argumentsOf(call) === argumentsOf(after.call)),
    );
  }
}

function argumentsOf(call: { arguments: string }): string {
  return canonicalJson(tryParseJson(call.arguments));
}
