import type { Readable } from "node:stream";
import { stripVTControlCharacters } from "node:util";

const MAX_LINE = 16_384;

/** Reads output as plain lines. Unlike readline, it breaks up a line that never ends. */
export function forEachLine(stream: Readable, onLine: (line: string) => void): Promise<void> {
  let rest = "";
  const emit = (line: string): void => onLine(stripVTControlCharacters(line).replace(/[^\P{Cc}\t]/gu, ""));
  stream.setEncoding("utf8").on("data", (text: string) => {
    const lines = (rest + text).split("\n");
    rest = lines.pop() ?? "";
    if (rest.length > MAX_LINE) {
      lines.push(rest);
      rest = "";
    }
    for (const line of lines) emit(line);
  });
  return new Promise((resolve) => {
    stream.on("close", () => {
      if (rest) emit(rest);
      resolve();
    });
  });
}
