import { mkdtempSync } from "node:fs";
import os from "node:os";
import path from "node:path";
import { messageOf, UserError } from "./UserError.js";

/** A new private folder in the system's temporary one. The caller removes it. */
export function scratchFolder(use: string): string {
  try {
    return mkdtempSync(path.join(os.tmpdir(), `tableread-${use}-`));
  } catch (error) {
    throw new UserError(
      `Cannot make a folder in ${os.tmpdir()}: ${messageOf(error)}. Set TMPDIR to a writable folder with free space.`,
    );
  }
}
