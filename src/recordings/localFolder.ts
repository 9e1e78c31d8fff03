import { existsSync } from "node:fs";
import path from "node:path";
import { writeAtomically } from "../support/writeAtomically.js";

export const LOCAL_FOLDER = ".tableread";

/** Where something about a recording is kept that belongs to this machine alone. */
export function localPath(recording: string, ending: string): string {
  return path.join(path.dirname(recording), LOCAL_FOLDER, `${path.basename(recording)}.${ending}`);
}

export function writeLocal(recording: string, ending: string, content: string | Uint8Array): void {
  const file = localPath(recording, ending);
  const ignore = path.join(path.dirname(file), ".gitignore");
  if (!existsSync(ignore)) writeAtomically(ignore, "*\n");
  writeAtomically(file, content);
}
