import { styleText } from "node:util";
import type { Status } from "../results/CaseResult.js";

type Style = "red" | "green" | "yellow" | "dim" | "bold";

export type Paint = (style: Style, text: string) => string;

export const STATUS_STYLES: Record<Status, Style> = { passed: "green", failed: "red", skipped: "yellow" };

export function painterFor(stream: NodeJS.WriteStream): Paint {
  return stream.isTTY && stream.hasColors()
    ? (style, text) => styleText(style, text, { validateStream: false })
    : (_style, text) => text;
}
