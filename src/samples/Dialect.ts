import { CODECS } from "../providers/findRoute.js";
import type { ParsedStream, StreamParser } from "../providers/StreamParser.js";
import { createParser } from "./deepseek-web/parse.js";

export interface DialectResult extends ParsedStream {
  /** Names that the stream gave the chat, which are no part of the answer. */
  titles?: string[];
}

export interface DialectParser extends StreamParser {
  end(): DialectResult;
}

export interface Dialect {
  name: string;
  createParser(): DialectParser;
  /** A round repeats the one before it, so one parser must see them all. */
  roundsOverlap?: boolean;
  /** The model has no way to call a tool but to write the call into its answer. */
  writesCalls?: boolean;
}

export const DIALECTS: Dialect[] = [
  ...CODECS.map((codec) => ({ name: codec.api, createParser: () => codec.createParser() })),
  { name: "deepseek-web", createParser, roundsOverlap: true, writesCalls: true },
];

export function dialectNamed(name: string | undefined): Dialect | undefined {
  return DIALECTS.find((dialect) => dialect.name === name);
}
