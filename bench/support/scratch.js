import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import path from "node:path";

const root = mkdtempSync(path.join(tmpdir(), "tableread-bench-"));
process.on("exit", () => rmSync(root, { recursive: true, force: true }));

/** An empty folder that goes when the benchmark ends. */
export function scratchFolder() {
  return mkdtempSync(path.join(root, "case-"));
}

export function fixtureFile(fixtures) {
  const file = path.join(scratchFolder(), "fixtures.json");
  writeFileSync(file, `{"fixtures":[\n${fixtures.map((fixture) => JSON.stringify(fixture)).join(",\n")}\n]}\n`);
  return file;
}
