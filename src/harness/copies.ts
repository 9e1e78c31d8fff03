import { createHash } from "node:crypto";
import { cpSync, readdirSync, readFileSync, statSync } from "node:fs";
import path from "node:path";
import { tryParseJson } from "../support/json.js";
import { lazy } from "../support/lazy.js";
import { shownPath } from "../support/Place.js";
import { secretsInValue } from "../support/secretsInValue.js";
import type { Integration } from "./config/Integration.js";

const MAX_SEARCHED_BYTES = 2 ** 20;

/** `NAME=value` and `name = "value"`, as in .env, INI and TOML files. */
const ASSIGNMENT = /^\s*(?:export\s+)?([\w.-]+)\s*=\s*(?:"(.*)"|'(.*)'|(\S+))/gm;

/** The files under `copy`, with folders opened. */
function originals({ cwd, copy }: Integration): string[] {
  return copy.flatMap((name) => {
    const source = path.resolve(cwd, name);
    if (!statSync(source, { throwIfNoEntry: false })?.isDirectory()) return [source];
    return readdirSync(source, { recursive: true, withFileTypes: true })
      .filter((entry) => entry.isFile())
      .map((entry) => path.join(entry.parentPath, entry.name));
  });
}

function read(file: string): Buffer | undefined {
  try {
    return readFileSync(file);
  } catch {
    return undefined;
  }
}

/** Each copy has its path from `cwd`, or its bare name if it lies outside. */
export function makeCopies({ cwd, copy }: Integration, runDir: string): void {
  for (const name of copy) {
    const inside = path.relative(cwd, path.resolve(cwd, name));
    cpSync(path.resolve(cwd, name), path.join(runDir, inside.startsWith("..") ? path.basename(inside) : inside), {
      recursive: true,
      dereference: true,
    });
  }
}

export function secretsInCopies(integration: Integration): string[] {
  return originals(integration).flatMap((file) => {
    const bytes = read(file);
    if (!bytes || bytes.length > MAX_SEARCHED_BYTES) return [];
    const text = new TextDecoder().decode(bytes);
    const assigned = Array.from(text.matchAll(ASSIGNMENT), ([, name = "", ...values]) => ({
      [name]: values.find((value) => value !== undefined),
    }));
    const structured =
      tryParseJson(text) ??
      lazy("yaml")
        .parseDocument(text.replace(/^\s*\/\/.*$/gm, ""), { logLevel: "silent" })
        .toJS({ maxAliasCount: -1 });
    return secretsInValue([assigned, structured]);
  });
}

/** Notes the originals as they are now. The function that it returns names each that has changed since. */
export function watchOriginals(integrations: Integration[]): () => string[] {
  const digestOf = (file: string): string =>
    createHash("sha256")
      .update(read(file) ?? "\0gone")
      .digest("hex");
  const before = new Map(integrations.flatMap(originals).map((file) => [file, digestOf(file)]));
  return () =>
    [...before]
      .filter(([file, digest]) => digestOf(file) !== digest)
      .map(
        ([file]) =>
          `${shownPath(file)} changed during the run. Restore it, and make the app use its copy in $TABLEREAD_RUN_DIR.`,
      );
}
