import { existsSync } from "node:fs";
import path from "node:path";

export const CASES = "cases";

/** Until the last cell ends. A watcher such as nodemon restarts the app for any JSON file that is not hidden. */
export const CASES_UNDER_WAY = ".cases";

/** Where a run's cases are, whether or not it has ended. */
export function casesFolder(runFolder: string): string {
  return path.join(runFolder, existsSync(path.join(runFolder, CASES_UNDER_WAY)) ? CASES_UNDER_WAY : CASES);
}
