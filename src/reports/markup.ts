/** Text that is already HTML or XML. */
export class Markup {
  constructor(readonly text: string) {}
}

type Value = string | number | Markup | undefined | Value[];

const ESCAPES: Record<string, string> = { "&": "&amp;", "<": "&lt;", ">": "&gt;", '"': "&quot;", "'": "&#39;" };

/** XML 1.0 has no way to write these, not even as references. */
const UNWRITABLE = /[^\P{Cc}\t\n\r]|[\p{Cs}\uFFFE\uFFFF]/gu;

/** A template in which every value is escaped, unless it is itself such a template. */
export function markup(strings: TemplateStringsArray, ...values: Value[]): Markup {
  return new Markup(strings.map((text, index) => text + render(values[index])).join(""));
}

function render(value: Value): string {
  if (value instanceof Markup) return value.text;
  if (Array.isArray(value)) return value.map(render).join("");
  return String(value ?? "")
    .replace(UNWRITABLE, "\uFFFD")
    .replace(/[&<>"']/g, (character) => ESCAPES[character] ?? "");
}
