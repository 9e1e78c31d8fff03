import { tryParseJson } from "../../support/json.js";
import type { DialectResult } from "../Dialect.js";
import type { SampleOutput } from "./SampleParser.js";

/** What a parser made of all of a sample's rounds. */
export interface Reading {
  text: string;
  reasoning: string;
  /** Arguments that are not JSON stay text. */
  toolCalls: { name: string; arguments: unknown }[];
  complete: boolean;
  error?: string;
  outputTokens?: number;
  reasoningTokens?: number;
  titles: string[];
}

export function readingOf(outputs: (SampleOutput & Pick<DialectResult, "titles" | "reasoningTokens">)[]): Reading {
  return {
    text: outputs.map(({ text }) => text).join(""),
    reasoning: outputs.map(({ reasoning }) => reasoning).join(""),
    toolCalls: outputs
      .flatMap(({ toolCalls = [] }) => toolCalls)
      .map((call) => ({ name: call.name, arguments: parsed(call.arguments) })),
    complete: outputs.every(({ complete }) => complete),
    error: outputs.find(({ error }) => error)?.error,
    outputTokens: total(outputs.map(({ outputTokens }) => outputTokens)),
    reasoningTokens: total(outputs.map(({ reasoningTokens }) => reasoningTokens)),
    titles: outputs.flatMap(({ titles = [] }) => titles),
  };
}

function total(counts: (number | undefined)[]): number | undefined {
  const stated = counts.filter((tokens) => tokens !== undefined);
  return stated.length > 0 ? stated.reduce((sum, tokens) => sum + tokens) : undefined;
}

function parsed(given: unknown): unknown {
  if (typeof given !== "string") return given ?? {};
  const value = given.trim() === "" ? {} : tryParseJson(given);
  return value === undefined ? given : value;
}
