import { execFile } from "node:child_process";
import path from "node:path";
import { promisify } from "node:util";

/** Absolute paths. */
export interface GitView {
  tracked: string[];
  /** Files, and folders that are ignored whole. */
  ignored: string[];
}

/** What git knows of the files under a folder: nothing, where that is no checkout or the machine has no git. */
export async function gitView(folder: string): Promise<GitView> {
  const list = async (...flags: string[]): Promise<string[]> => {
    const { stdout } = await promisify(execFile)("git", ["ls-files", "-z", ...flags], {
      cwd: folder,
      maxBuffer: Infinity,
    }).catch(() => ({ stdout: "" }));
    // "./" is a project that an outer repository ignores whole, which says nothing about its files.
    return stdout.split("\0").flatMap((name) => (name && name !== "./" ? path.resolve(folder, name) : []));
  };
  const [tracked, ignored] = await Promise.all([
    list("--recurse-submodules"),
    list("--others", "--ignored", "--exclude-standard", "--directory"),
  ]);
  return { tracked, ignored };
}
