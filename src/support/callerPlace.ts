import { fileURLToPath } from "node:url";
import { Place, shownPath } from "./Place.js";

/**
 * The file that called the function that calls this: where an inline value was written. It gives no line, as a test
 * runner's own transform may have moved it.
 */
export function callerPlace(): Place {
  const frame = new Error().stack?.split("\n")[3] ?? "";
  const file = /(file:\/\/\/.*|(?:\/|\b[A-Z]:\\).*):\d+:\d+\)?$/.exec(frame)?.[1];
  if (!file || frame.includes("node:")) return new Place("inline");
  return new Place(shownPath(file.startsWith("file:") ? fileURLToPath(file) : file));
}
