import { quote } from "../../support/wording.js";
import type { Dialect } from "../Dialect.js";
import { unquotedMarkup } from "../text-calls/findMarkup.js";
import { liftCalls } from "../text-calls/liftCalls.js";
import type { Reading } from "./Reading.js";
import type { Problem } from "./Report.js";

const STATUS_MARKERS = ["FINISHED", "INCOMPLETE", "CONTENT_FILTER", "WIP", "[DONE]"];

/** A marker has leaked when it stands in the output more often than in `written`, the stream's content fields. */
export function leakedMarkers(reading: Reading, written: Reading): Problem[] {
  // A parser may show the reasoning inside its text.
  const shown = { text: reading.text.replace(written.reasoning, ""), reasoning: reading.reasoning };
  const markers = [...new Set([...STATUS_MARKERS, ...written.titles])].filter((marker) => marker.trim() !== "");
  return markers.flatMap((marker) =>
    (["text", "reasoning"] as const).flatMap((field): Problem[] => {
      const own = occurrences(written[field], marker);
      if (occurrences(reading[field], marker) <= own || occurrences(shown[field], marker) <= own) return [];
      const what = STATUS_MARKERS.includes(marker) ? "The status marker" : "The chat's title";
      const message = `${what} ${quote(marker)} is in the ${field} where the model did not write it. Take text from content fields alone.`;
      return [{ code: "leaked-marker", message }];
    }),
  );
}

export function leakedMarkup({ text }: Reading, dialect: Dialect | undefined): Problem[] {
  const unlifted = dialect?.writesCalls ? liftCalls(text).toolCalls[0] : undefined;
  const markup = unquotedMarkup(text) ?? (unlifted && text.slice(text.search(/`{3}|~{3}/)));
  if (markup === undefined) return [];
  const message = `Tool markup is in the text, and was not read as a call: ${quote(markup, 100)}`;
  return [{ code: "leaked-tool-markup", message }];
}

function occurrences(text: string, marker: string): number {
  return text.split(marker).length - 1;
}
