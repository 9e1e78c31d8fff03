import { readFileSync } from "node:fs";
import path from "node:path";
import { expect, test } from "vitest";
import { CLI, start, tableread } from "../support/cli.js";
import { ROOT, writeFiles } from "../support/folder.js";
import { runVitestPlain, userProject } from "../support/userProject.js";

const EXAMPLE = path.join(ROOT, "examples/triage");
const read = (name) => readFileSync(path.join(EXAMPLE, name), "utf8");
const project = () =>
  userProject(
    Object.fromEntries(["tableread.config.yaml", "triage.ts", "classifyTicket.ts"].map((name) => [name, read(name)])),
    ["zod", "vitest"],
  );
const OUTAGE = ["run", "triage_ticket", "--arg", "text=Production is down!"];

test("the example's specs pass, and its reporter prints the criteria", async () => {
  const { code, stdout } = await runVitestPlain(EXAMPLE, { CI: "true" });
  expect([code, stdout.match(/^ {2}C\d +✓ pass/gm)?.length]).toEqual([0, 6]);
});

test("a criterion with no test fails the run", async () => {
  const cwd = userProject({
    "vitest.config.js":
      'export default { test: { reporters: [["tableread/vitest/criteria", { criteria: { C2: "Untested" } }]] } };',
    "a.test.js": 'import { test } from "vitest"; test("C1: works", () => {});',
  });
  expect(await runVitestPlain(cwd)).toMatchObject({
    code: 1,
    stdout: expect.stringMatching(/C1 +✓ pass +1 of 1 test +works +a\.test\.js\n +C2 +○ untested/),
  });
});

test("a live run is stored, listed, shown, and made into a fixture that replays", async () => {
  const cwd = project();
  const parked = await tableread(OUTAGE, { cwd });
  expect([parked.code, parked.stdout]).toEqual([
    3,
    expect.stringMatching(/File this ticket as high severity\?.*--answer approve=yes/s),
  ]);
  expect((await tableread([...OUTAGE, "--answer", "approve=yes", "--trace"], { cwd })).code).toBe(0);

  const [{ id, status }, other] = JSON.parse((await tableread(["runs", "--json"], { cwd })).stdout).runs;
  expect([status, other]).toEqual(["completed", undefined]);
  expect((await tableread(["runs", id], { cwd })).stdout).toMatch(/path +classify → approve → file/);
  expect((await tableread(["runs", id, "--record", "triage.json"], { cwd })).code).toBe(0);
  expect(readFileSync(path.join(cwd, "triage.json"), "utf8")).toBe(read("recordings/triage.json"));
  expect((await tableread(["runs", id, "--record", "triage.ts"], { cwd })).code).toBe(2);
});

test("on a terminal it asks, until the answer is one of the options", async () => {
  const cwd = project();
  writeFiles(cwd, { "terminal.mjs": `process.stdin.isTTY = true; await import(${JSON.stringify(CLI)});` });
  const run = start(OUTAGE, { cwd, script: "terminal.mjs" });
  for (const [asked, typed] of ["maybe", "no"].entries()) {
    await expect.poll(() => run.output.stderr.split("[yes/no]")).toHaveLength(asked + 2);
    run.child.stdin.write(`${typed}\n`);
  }
  expect(await run.done).toMatchObject({ code: 0, stdout: expect.stringMatching(/result +dismissed/) });
});

test.each([
  [["run", "triage"], 2, /no workflow "triage"\. Valid workflows: triage_ticket/],
  [[...OUTAGE, "--answer", "aprove=yes"], 2, /Did you mean "approve"/],
  [["run", "triage_ticket"], 1, /failed.*The arguments of classify_ticket break its schema/s],
  [["runs", "nope"], 2, /There is no run "nope"/],
])("%j exits %i", async (args, code, message) => {
  const run = await tableread(args, { cwd: project() });
  expect([run.code, run.stdout + run.stderr]).toEqual([code, expect.stringMatching(message)]);
});
