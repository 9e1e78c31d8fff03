import { existsSync } from "node:fs";
import path from "node:path";
import { writeAtomically } from "../support/writeAtomically.js";

/** A path in the project's own state folder, which is made on first use and which git ignores. */
export function statePath({ folder }: { folder: string }, ...names: string[]): string {
  const ignore = path.join(folder, ".tableread", ".gitignore");
  if (!existsSync(ignore)) writeAtomically(ignore, "*\n");
  return path.join(folder, ".tableread", ...names);
}
