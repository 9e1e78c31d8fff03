import path from "node:path";
import * as v from "valibot";
import { parseWith } from "../../support/documents/schema.js";
import { importUserModule, lineIn } from "../../support/importUserModule.js";
import { isObject } from "../../support/json.js";
import { Place, shownPath } from "../../support/Place.js";
import { messageOf, UserError } from "../../support/UserError.js";
import type { CreateSampleParser, SampleOutput } from "./SampleParser.js";

const OUTPUT = v.object({
  text: v.string(),
  reasoning: v.nullish(v.string(), ""),
  toolCalls: v.nullish(v.array(v.object({ name: v.string(), arguments: v.optional(v.unknown()) })), []),
  complete: v.boolean(),
  error: v.nullish(v.string(), ""),
  outputTokens: v.optional(v.number()),
});

/** The user's parser, with all that it returns checked. */
export async function loadParser(file: string): Promise<CreateSampleParser> {
  const module = await importUserModule(path.resolve(file));
  const create = module.default ?? module;
  if (typeof create !== "function") {
    throw new UserError(
      `${shownPath(file)}: its default export is no function. Export one that returns { push, end }.`,
    );
  }
  const placed = async (step: () => unknown): Promise<unknown> => {
    try {
      return await step();
    } catch (error) {
      throw new UserError(`${shownPath(file)}${lineIn(file, error)} threw: ${messageOf(error)}`);
    }
  };
  return async (sample) => {
    const parser = await placed(() => create(sample));
    const { push, end } = isObject(parser) ? parser : {};
    if (typeof push !== "function" || typeof end !== "function") {
      throw new UserError("the default export must return { push, end }.");
    }
    return {
      push: async (bytes) => {
        await placed(() => push.call(parser, bytes));
      },
      end: async () => checked(await placed(() => end.call(parser))),
    };
  };
}

function checked(value: unknown): SampleOutput {
  if (!isObject(value) || !("text" in value && "complete" in value)) {
    throw new UserError("end() must return at least { text, complete }.");
  }
  return parseWith(OUTPUT, { value, place: new Place("end()") });
}
