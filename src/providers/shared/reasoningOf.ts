import { partsOfType, type Part } from "../../conversation/parts.js";

/** For formats that have one field for all of a reply's reasoning. */
export function reasoningOf(parts: Part[]): string {
  return partsOfType(parts, "reasoning")
    .map(({ text }) => text)
    .join("");
}
