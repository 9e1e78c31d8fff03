import { execFileSync } from "node:child_process";
import { utimesSync } from "node:fs";
import path from "node:path";
import { expect, test } from "vitest";
import { loadProject } from "../../src/harness/config/Project.js";
import { AppFiles } from "../../src/harness/queue/redis/AppFiles.js";
import { compareManifests } from "../../src/harness/queue/redis/Manifest.js";
import { folder, writeFiles } from "../support/folder.js";
import { app, DEMOS, project } from "../support/project.js";

const SOURCE = { ".gitignore": "dist\n", "src/app.js": "one\ntwo\n", "other/app.js": "x" };

/** `tracked` makes it a git checkout, and `files` are written after that. */
function checkout({ tracked, files = {}, settings } = {}) {
  const integrations = { web: app({}, { build: "true", ...settings }), other: app({}, { cwd: "other" }) };
  const cwd = project(integrations, { files: { ...SOURCE, ...tracked } });
  if (tracked) for (const args of [["init"], ["add", "."]]) execFileSync("git", args, { cwd, stdio: "ignore" });
  writeFiles(cwd, files);
  return cwd;
}

async function manifestIn(cwd) {
  const loaded = await loadProject(path.join(cwd, "tableread.config.json"));
  return new AppFiles(loaded).manifestOf(loaded.integrations.get("web"));
}

const git = (files) => ({ tracked: {}, files });
const inputs = { inputs: ["src/**"] };

test.for([
  ["an edit", git({ "src/app.js": "three" }), git(), { code: "src/app.js (changed)" }],
  ["an edit, with no git", { files: { "src/app.js": "three" } }, {}, { code: "src/app.js (changed)" }],
  ["an emptied file, with no git", { files: { "src/app.js": "" } }, {}, { code: "src/app.js (changed)" }],
  [
    "code in a folder named artifacts",
    { tracked: { "artifacts/a.ts": "x" } },
    git(),
    { code: "artifacts/a.ts (missing)" },
  ],
  ["a new module", git({ "src/new.js": "x" }), git(), { code: "src/new.js (missing)" }],
  ["a deleted folder", git(), { tracked: { "lib/old.js": "x" } }, { code: "lib/old.js (extra)" }],
  ["a deleted module, with no git", git(), { files: { "src/old.js": "x" } }, { code: "src/old.js (extra)" }],
  ["a tracked .env", { tracked: { ".env": "A=1" } }, { tracked: { ".env": "A=2" } }, { code: ".env (changed)" }],
  ["an input", { settings: inputs, files: { "src/a/b": "x" } }, { settings: inputs }, { code: "src/a/b (missing)" }],
  ["what is no input", { settings: inputs, files: { "a.md": "1" } }, { settings: inputs, files: { "a.md": "2" } }, {}],
  ["line ends", git({ "src/app.js": "one\r\ntwo\r\n" }), git(), {}],
  ["an accent's spelling", git({ "src/caf\u00E9.js": "x" }), git({ "src/cafe\u0301.js": "x" }), {}],
  ["what git ignores", git({ "dist/a.js": "old" }), git({ "dist/a.js": "new" }), {}],
  ["each machine's variables", { files: { ".env": "A=1" } }, { files: { ".env": "A=2" } }, {}],
  ["another integration", git({ "other/app.js": "y" }), git(), {}],
  ["the run's own output", git({ "summary.json": "", "out/20260101T000000Z-abc/summary.md": "x" }), git(), {}],
  ["a build's output, with no git", git(), { files: { "dist/a.js": "x" } }, { strays: "dist/a.js (extra)" }],
])("two checkouts that differ by %s", async ([, run, worker, expected]) => {
  expect(compareManifests(await manifestIn(checkout(run)), await manifestIn(checkout(worker)))).toEqual(expected);
});

test("a large file counts by its content, and not by its time", async () => {
  const [run, same, other] = ["a", "a", "b"].map((end) => checkout({ files: { big: "x".repeat(2 ** 21) + end } }));
  utimesSync(path.join(same, "big"), 0, 0);
  expect(compareManifests(await manifestIn(run), await manifestIn(same))).toEqual({});
  expect(compareManifests(await manifestIn(run), await manifestIn(other))).toEqual({ code: "big (changed)" });
});

test.for(["tmp", "tmp/deeper"])("a project in %s, which an outer repository ignores, is compared", async (inner) => {
  const outer = folder({ ".gitignore": "tmp\n" });
  execFileSync("git", ["init"], { cwd: outer, stdio: "ignore" });
  const cwd = path.join(outer, inner);
  writeFiles(cwd, { ...DEMOS, "tableread.config.json": { integrations: { web: app() } }, "app.js": "x" });
  expect(await manifestIn(cwd)).toMatchObject([{ name: "app.js" }]);
});
