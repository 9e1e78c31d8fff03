const ESCAPE = /\\(?:u[\da-fA-F]{4}|[^]|$)/g;
const VALID_ESCAPE = /^\\(?:u....|["\\/bfnrt])$/;

/** A drive and one backslash. `Q:\nWhat` and `C:\n\n` are line breaks. */
const DRIVE = String.raw`[C-Z]:\\(?![\\"]|[nrt](?:[\\\sA-Z]|$))`;
const WHOLE_PATH = new RegExp(`^(?:${DRIVE}|[c-z]:\\\\\\w{2,}\\\\\\w)`);
/** Inside other text it takes two steps to tell a path from a label and a line break. */
const INNER_PATH = new RegExp(String.raw`(?<!\w)${DRIVE}[\w.$-]+(?:\\[\w.$-]+)+`, "g");

/**
 * The inside of a JSON string, with the backslashes doubled that the model meant as they stand. A repair library cannot
 * do this: `C:\new\table` is valid JSON, with a line break and a tab in it.
 */
export function escapeBackslashes(written: string): string {
  const invalid = (written.match(ESCAPE) ?? []).some((escape) => !VALID_ESCAPE.test(escape) && escape !== "\\'");
  if (WHOLE_PATH.test(written) || (invalid && /^[\w.$%~\\-]+$/.test(written))) return literal(written);
  return written
    .replace(INNER_PATH, literal)
    .replace(ESCAPE, (escape) => (VALID_ESCAPE.test(escape) || escape === "\\'" ? escape : `\\${escape}`));
}

function literal(path: string): string {
  return path.replace(/\\\\|\\(?!")/g, "\\\\");
}
