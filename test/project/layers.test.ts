import { spawnSync } from "node:child_process";
import { readdirSync, readFileSync } from "node:fs";
import path from "node:path";
import { expect, test } from "vitest";
import { folder, ROOT } from "../support/folder.js";

test("the linter holds every layer to its imports", () => {
  const layers = readdirSync(path.join(ROOT, "src"), { withFileTypes: true }).filter(
    (entry) => entry.isDirectory() && entry.name !== "cli",
  );
  const planted = layers.map(({ name }) => [
    `src/${name}/planted.ts`,
    'export { program } from "../cli/program.js";\n',
  ]);
  const cwd = folder({
    ...Object.fromEntries(planted),
    ".oxlintrc.json": readFileSync(path.join(ROOT, ".oxlintrc.json")),
  });
  const { stdout } = spawnSync(path.join(ROOT, "node_modules/.bin/oxlint"), ["--format", "unix"], {
    cwd,
    encoding: "utf8",
  });
  const refused = stdout.split("\n").filter((line) => line.includes("no-restricted-imports"));
  expect(refused.map((line) => line.split(":")[0]).toSorted()).toEqual(planted.map(([file]) => file).toSorted());
});
