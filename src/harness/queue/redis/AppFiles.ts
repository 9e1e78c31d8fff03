import { createHash } from "node:crypto";
import { createReadStream } from "node:fs";
import path from "node:path";
import { convertPathToPattern, glob } from "tinyglobby";
import type { Integration } from "../../config/Integration.js";
import type { Project } from "../../config/Project.js";
import { DIGEST_LENGTH } from "../../history/digest.js";
import { gitView } from "./gitView.js";
import { EMPTY, type Manifest } from "./Manifest.js";

/** What each machine has its own of. The last is a run's folder, wherever --out has put it. */
const LOCAL = [
  "**/{node_modules,.git,.gitignore,.tableread,.venv,venv,__pycache__,.DS_Store,nohup.out}",
  "**/*.{log,pid}",
  "**/[0-9]*T[0-9]*Z-*",
];
const VARIABLES_FILE = /^\.env(?:\.|$)/;

interface Listed {
  file: string;
  certain: boolean;
}

/** Gives the manifests of a checkout's integrations. Each file is read once. */
export class AppFiles {
  private readonly digests = new Map<string, string>();

  constructor(private readonly project: Project) {}

  async manifestOf(integration: Integration): Promise<Manifest> {
    const manifest: Manifest = [];
    for (const { file, certain } of await this.list(integration)) {
      const digest = this.digests.get(file) ?? (await digestOfFile(file));
      this.digests.set(file, digest);
      const name = path.relative(this.project.folder, file).replaceAll(path.sep, "/").normalize();
      manifest.push({ name, digest, certain });
    }
    return manifest;
  }

  private async list({ cwd, inputs }: Integration): Promise<Listed[]> {
    if (inputs) {
      const files = await glob(inputs, { cwd, dot: true, absolute: true, ignore: ["**/node_modules"] });
      return files.map((file) => ({ file, certain: true }));
    }
    const { folder, integrations, sources, file } = this.project;
    const others = [...integrations.values()].map((each) => each.cwd);
    const foreign = [...others, ...sources, file].filter((each) => !holds(each, cwd));
    const roots = holds(folder, cwd) ? [folder] : holds(cwd, folder) ? [cwd] : [folder, cwd];
    return (await Promise.all(roots.map((root) => filesUnder(root, foreign)))).flat();
  }
}

async function filesUnder(root: string, foreign: string[]): Promise<Listed[]> {
  const git = await gitView(root);
  const tracked = new Set(git.tracked);
  const leftOut = [...foreign, ...git.ignored].filter((each) => each !== root && holds(root, each));
  const files = await glob("**", {
    cwd: root,
    dot: true,
    absolute: true,
    followSymbolicLinks: false,
    ignore: [...LOCAL, ...leftOut.map((each) => convertPathToPattern(path.relative(root, each)))],
  });
  return files
    .map((file) => ({ file, certain: tracked.has(path.resolve(file)) }))
    .filter(({ file, certain }) => certain || !VARIABLES_FILE.test(path.basename(file)));
}

/** Carriage returns do not count, as git adds them on some machines. */
async function digestOfFile(file: string): Promise<string> {
  const hash = createHash("sha256");
  let isEmpty = true;
  try {
    for await (const chunk of createReadStream(file, "latin1")) {
      hash.update(String(chunk).replaceAll("\r", ""), "latin1");
      isEmpty = false;
    }
  } catch {
    return "unreadable";
  }
  return isEmpty ? EMPTY : hash.digest("hex").slice(0, DIGEST_LENGTH);
}

function holds(folder: string, file: string): boolean {
  return path.relative(folder, file).split(path.sep)[0] !== "..";
}
