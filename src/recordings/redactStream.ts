import { REDACTED, type Redactor } from "../support/Redactor.js";

/** The fields in which streams carry pieces of a model's output. */
const PIECE =
  /"(content|text|delta|thinking|reasoning|reasoning_content|arguments|partial_json|response|v)": ?"([^"\\]*(?:\\.[^"\\]*)*)"/g;

/** Redacts a raw stream. A model that repeats a secret sends it in pieces, none of which looks like one. */
export function redactStream(raw: string, redactor: Redactor): string {
  const text = redactor.text(raw);
  const joined = new Map<string, string>();
  for (const [, field = "", piece] of text.matchAll(PIECE)) joined.set(field, (joined.get(field) ?? "") + piece);
  const spans = new Map([...joined].map(([field, whole]) => [field, redactor.spans(whole)]));
  if ([...spans.values()].every(({ length }) => length === 0)) return text;

  const offsets = new Map<string, number>();
  return text.replace(PIECE, (match, field: string, piece: string) => {
    const start = offsets.get(field) ?? 0;
    offsets.set(field, start + piece.length);
    let kept = piece;
    // From the end, so that earlier offsets stay true.
    for (const [from, to] of spans.get(field)?.toReversed() ?? []) {
      if (to <= start || from >= start + piece.length) continue;
      kept =
        kept.slice(0, Math.max(0, from - start)) +
        (from >= start ? REDACTED : "") +
        kept.slice(Math.min(piece.length, to - start));
    }
    return `${match.slice(0, match.length - piece.length - 1)}${kept}"`;
  });
}
