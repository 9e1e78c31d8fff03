import { existsSync } from "node:fs";
import path from "node:path";
import { writeAtomically } from "./writeAtomically.js";

/** Makes a folder that holds nothing of the user's, so that git may ignore all of it. */
export function makeIgnoredFolder(folder: string): void {
  const ignore = path.join(folder, ".gitignore");
  if (!existsSync(ignore)) writeAtomically(ignore, "*\n");
}
