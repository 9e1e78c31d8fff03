import { readFileSync } from "node:fs";
import path from "node:path";
import { parseEnv } from "node:util";
import { globSync } from "tinyglobby";
import { URL_VARIABLES } from "../providers/environment.js";
import { shownPath } from "../support/Place.js";
import type { Integration } from "./config/Integration.js";

interface EnvFile {
  file: string;
  variables: Record<string, string | undefined>;
}

/** The `.env` files that an app or its services may load: those in their folders and, as dotenv looks there too, above. */
export function envFilesOf({ cwd, services }: Integration): EnvFile[] {
  const folders = new Set([cwd, ...services.map((each) => each.cwd)].flatMap(withParents));
  const search = { dot: true, absolute: true, deep: 0, ignore: ["*.{example,sample,template}"] };
  return [...folders].flatMap((folder) => globSync([".env", ".env.*"], { ...search, cwd: folder })).flatMap(read);
}

/** Such as ".env sets OPENAI_BASE_URL": what would lead the app past the mock, if the file overrides the environment. */
export function baseUrlsInEnvFiles(integration: Integration): string[] {
  return envFilesOf(integration).flatMap(({ file, variables }) =>
    Object.keys(URL_VARIABLES).flatMap((name) => (variables[name] ? `${shownPath(file)} sets ${name}` : [])),
  );
}

function withParents(folder: string): string[] {
  const parent = path.dirname(folder);
  return parent === folder ? [folder] : [folder, ...withParents(parent)];
}

function read(file: string): EnvFile | [] {
  try {
    return { file, variables: { ...parseEnv(new TextDecoder().decode(readFileSync(file))) } };
  } catch {
    // The app cannot read it either.
    return [];
  }
}
