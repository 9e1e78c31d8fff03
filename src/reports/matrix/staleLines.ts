import { diffArrays } from "diff";
import { prettyJson, tryParseJson } from "../../support/json.js";

/** The lines that differ, as `- old` and `+ new`. What an editor or a formatter changes does not count. */
export function staleLines(saved: string, fresh: string): string[] {
  return diffArrays(linesOf(saved), linesOf(fresh)).flatMap(({ added, removed, value }) =>
    added || removed ? value.map((line) => `${added ? "+" : "-"} ${line}`) : [],
  );
}

function linesOf(text: string): string[] {
  const json = tryParseJson(text);
  return (json === undefined ? text : prettyJson(json))
    .normalize()
    .split(/[\r\n]+/)
    .map((line) => line.replace(/\s+/g, " ").trim())
    .map((line) => (/^[|: -]+$/.test(line) ? line.replace(/-+/g, "---") : line.replace(/\\(?=[^\w\s|])|\\(?=_)/g, "")))
    .filter(Boolean);
}
