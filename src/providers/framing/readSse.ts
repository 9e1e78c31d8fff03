import { createParser } from "eventsource-parser";
import { decoding, type Framing } from "./FrameReader.js";

export const readSse: Framing = (emit) => {
  const strayLines: string[] = [];
  const parser = createParser({
    onEvent: ({ event, data }) => emit({ name: event, data }),
    onError: ({ line }) => void strayLines.push(line ?? ""),
  });
  return decoding(
    (text) => parser.feed(text),
    () => {
      // Some servers, and most editors, leave off the last blank line.
      parser.feed("\n\n");
      if (strayLines.length > 0) emit({ data: strayLines.join("\n"), stray: true });
    },
  );
};
