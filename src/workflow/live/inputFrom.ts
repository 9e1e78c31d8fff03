import { tryParseJson } from "../../support/json.js";
import { UserError } from "../../support/UserError.js";
import type { Workflow } from "../Workflow.js";
import { valueOfTyped } from "./runLive.js";

/** A workflow's input, from the names and values of `--arg`. */
export function inputFrom(args: [string, string][], { name, inputArg }: Workflow): unknown {
  const fields = args.map(([key, text]) =>
    key.endsWith(":") ? [key.slice(0, -1), jsonOf(key, text)] : [key, valueOfTyped(text, undefined)],
  );
  if (inputArg === undefined) return Object.fromEntries(fields);
  const [[key, value] = [], other] = fields;
  if (key !== inputArg || other)
    throw new UserError(`"${name}" takes one argument. Give it as --arg ${inputArg}=TEXT.`);
  // A prompt may well be JSON. Only a list is a conversation.
  return Array.isArray(value) ? value : args[0]?.[1];
}

function jsonOf(key: string, text: string): unknown {
  const value = tryParseJson(text);
  if (value === undefined)
    throw new UserError(`--arg ${key}= takes JSON, but got "${text}". For text, leave out the colon.`);
  return value;
}
