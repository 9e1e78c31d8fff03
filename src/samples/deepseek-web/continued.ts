/** A shorter match between the end of one round and the start of the next could be chance. */
const MIN_OVERLAP = 8;

/** `earlier`, carried on by a round whose text is `round` and which opened with the text `snapshot`. */
export function continued(earlier: string, snapshot: string, round: string): string {
  if (snapshot === "") return earlier + round;
  if (round.startsWith(earlier)) return round;
  if (earlier.startsWith(round)) return earlier;
  return earlier + round.slice(repeatedLength(earlier, snapshot));
}

function repeatedLength(earlier: string, snapshot: string): number {
  if (earlier.startsWith(snapshot) || earlier.endsWith(snapshot)) return snapshot.length;
  const opening = snapshot.slice(0, MIN_OVERLAP);
  for (let at = earlier.indexOf(opening); at >= 0; at = earlier.indexOf(opening, at + 1)) {
    if (snapshot.startsWith(earlier.slice(at))) return earlier.length - at;
  }
  return 0;
}
