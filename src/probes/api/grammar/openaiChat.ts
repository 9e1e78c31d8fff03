import { objectOrEmpty, objectsOrNone } from "../../../providers/shared/fields.js";
import { isObject, type JsonObject } from "../../../support/json.js";
import { demand, isFilled, type SseFrame } from "./StreamFrames.js";

interface Choice {
  finished: boolean;
  callIds: string[];
}

export function checkChatStream(frames: SseFrame[], request: JsonObject): void {
  const wantsUsage = objectOrEmpty(request.stream_options).include_usage === true;
  const last = frames.at(-1);
  demand(last?.data === "[DONE]", "the stream must end with data: [DONE]", last);
  const chunks = frames.slice(0, -1);
  const choices = new Map<unknown, Choice>();

  for (const frame of chunks) {
    const { id, object, choices: listed, usage, error } = frame.json;
    demand(frame.data !== "[DONE]", "[DONE] must be the last frame", frame);
    demand(!error, "the stream must hold no error", frame);
    demand(frame.event === undefined || frame.event === "message", "chat frames have no event name", frame);
    demand(object === "chat.completion.chunk", 'object must be "chat.completion.chunk"', frame);
    demand(isFilled(id) && id === chunks[0]?.json.id, "every chunk must carry the first one's id", frame);
    demand(Array.isArray(listed), "choices must be a list", frame);
    if (wantsUsage && usage)
      demand(
        frame === chunks.at(-1) && listed.length === 0,
        "usage belongs in a last chunk of its own, with empty choices",
        frame,
      );
    if (!wantsUsage)
      demand(!usage || listed.length > 0, "a chunk of usage alone must be asked for with include_usage", frame);
    for (const choice of objectsOrNone(listed)) checkChoice(choice, choices, frame);
  }
  demand(
    choices.size > 0 && [...choices.values()].every(({ finished }) => finished),
    "each choice must get a finish_reason before [DONE]",
    chunks.at(-1),
  );
  demand(!wantsUsage || chunks.at(-1)?.json.usage, "include_usage asks for a last chunk with usage", chunks.at(-1));
}

function checkChoice(
  { index, delta, finish_reason }: JsonObject,
  choices: Map<unknown, Choice>,
  frame: SseFrame,
): void {
  demand(Number.isInteger(index), "a choice must have an index", frame);
  demand(isObject(delta), "a choice must have a delta", frame);
  demand(choices.has(index) || delta.role === "assistant", 'a choice\'s first delta must have role "assistant"', frame);
  const choice = choices.get(index) ?? { finished: false, callIds: [] };
  choices.set(index, choice);
  demand(!choice.finished, "nothing may follow a choice's finish_reason", frame);
  demand(typeof (delta.content ?? "") === "string", "delta.content must be text", frame);

  for (const call of objectsOrNone(delta.tool_calls)) {
    const { name, arguments: text } = objectOrEmpty(call.function);
    demand(
      typeof call.index === "number" && call.index <= choice.callIds.length,
      "a tool call's delta must have an index, counting from 0",
      frame,
    );
    demand(typeof (text ?? "") === "string", "a tool call's arguments must be text", frame);
    if (call.index < choice.callIds.length) {
      demand(
        (call.id || choice.callIds[call.index]) === choice.callIds[call.index],
        "a tool call must keep its id; a new call needs the next index",
        frame,
      );
    } else {
      demand(
        isFilled(call.id) && isFilled(call.type) && (call.type !== "function" || isFilled(name)),
        "a tool call's first delta must have its id, type and name",
        frame,
      );
      demand(!choice.callIds.includes(call.id), "each tool call must have an id of its own", frame);
      choice.callIds.push(call.id);
    }
  }
  choice.finished = isFilled(finish_reason);
}
