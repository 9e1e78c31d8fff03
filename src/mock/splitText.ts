export const DEFAULT_CHUNK_SIZE = 20;

/** Pieces of `size` code points, so that no piece ends in half a surrogate pair. */
export function splitText(text: string, size: number): string[] {
  const pieces: string[] = [];
  for (let start = 0; start < text.length;) {
    let end = start;
    for (let taken = 0; taken < size && end < text.length; taken++)
      end += (text.codePointAt(end) ?? 0) > 0xffff ? 2 : 1;
    pieces.push(text.slice(start, end));
    start = end;
  }
  return pieces;
}
