import { createHash } from "node:crypto";
import { readFile, stat } from "node:fs/promises";
import path from "node:path";
import { convertPathToPattern, glob } from "tinyglobby";
import type { Integration } from "./config/Integration.js";
import type { Project } from "./config/Project.js";

const NEVER_INPUTS = [
  "**/node_modules",
  "**/.git",
  "**/.tableread",
  "**/artifacts",
  "**/.venv",
  "**/venv",
  "**/__pycache__",
  "**/*.log",
  "**/*.pid",
];

/** Past these, a file counts by its size and time, as reading would take too long. */
const MAX_READ_BYTES = 2 ** 20;
const MAX_READ_FILES = 3000;

/**
 * Changes when the integration's own code does. By default that is all of the project, since apps share code, but for
 * the demos, the fixtures and the other integrations.
 */
export async function inputsDigest(project: Project, integration: Integration): Promise<string> {
  const { cwd, inputs } = integration;
  const isAbove = (folder: string): boolean => !path.relative(folder, cwd).startsWith("..");
  const others = [...project.integrations.values()].map((each) => each.cwd);
  const foreign = [...others, ...project.sources, project.file].filter((each) => !isAbove(each));
  const files = inputs
    ? await glob(inputs, { cwd, dot: true, absolute: true, ignore: ["**/node_modules"] })
    : (
        await Promise.all(
          (isAbove(project.folder) ? [project.folder] : [project.folder, cwd]).map((root) => filesUnder(root, foreign)),
        )
      ).flat();

  const hash = createHash("sha256");
  for (const file of [...new Set(files)].toSorted()) {
    const stats = await stat(file).catch(() => undefined);
    const readable = stats && stats.size <= MAX_READ_BYTES && files.length <= MAX_READ_FILES;
    hash
      .update(`\0${path.relative(cwd, file)}\0`)
      .update(readable ? await readFile(file).catch(() => "") : `${stats?.size}:${stats?.mtimeMs}`);
  }
  return hash.digest("hex");
}

function filesUnder(root: string, foreign: string[]): Promise<string[]> {
  const inside = foreign.map((each) => path.relative(root, each)).filter((each) => each && !each.startsWith(".."));
  return glob("**", {
    cwd: root,
    dot: true,
    absolute: true,
    followSymbolicLinks: false,
    ignore: [...NEVER_INPUTS, ...inside.map(convertPathToPattern)],
  });
}
