import { createHash } from "node:crypto";
import { readFile, stat } from "node:fs/promises";
import path from "node:path";
import type { Integration } from "./config/Integration.js";
import type { Project } from "./config/Project.js";
import { defaultInputs, filesUnder, namedInputs } from "./inputFiles.js";

/** Past these, a file counts by its size and time, as reading would take too long. */
const MAX_READ_BYTES = 2 ** 20;
const MAX_READ_FILES = 3000;

/** Changes when the integration's own code does. */
export async function inputsDigest(project: Project, integration: Integration): Promise<string> {
  const { roots, foreign } = defaultInputs(project, integration);
  const files =
    (await namedInputs(integration)) ?? (await Promise.all(roots.map((root) => filesUnder(root, foreign)))).flat();

  const hash = createHash("sha256");
  for (const file of [...new Set(files)].toSorted()) {
    const stats = await stat(file).catch(() => undefined);
    const readable = stats && stats.size <= MAX_READ_BYTES && files.length <= MAX_READ_FILES;
    hash
      .update(`\0${path.relative(integration.cwd, file)}\0`)
      .update(readable ? await readFile(file).catch(() => "") : `${stats?.size}:${stats?.mtimeMs}`);
  }
  return hash.digest("hex");
}
