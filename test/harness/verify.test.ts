import { writeFileSync } from "node:fs";
import path from "node:path";
import { expect, test } from "vitest";
import { tableread } from "../support/cli.js";
import { app, DEMOS, project } from "../support/project.js";

async function seenRed() {
  const cwd = project({ good: app(), mine: app() }, { reference: "good" });
  await tableread(["test", "mine:chat"], { cwd, env: { FAULT: "hides-reply" } });
  return cwd;
}

async function verify(cwd, env) {
  const { code, stdout } = await tableread(["verify", "mine:chat", "--json"], { cwd, env });
  return [code, ...JSON.parse(stdout).conditions.flatMap(({ passed, name }) => (passed ? [] : name))];
}

test("a fix passes, twice, whatever the demo's layout", async () => {
  const cwd = await seenRed();
  writeFileSync(path.join(cwd, "fix.js"), "");
  writeFileSync(path.join(cwd, "demos/chat.yaml"), `# A greeting\n\n${DEMOS["demos/chat.yaml"]}`);
  expect(await verify(cwd)).toEqual([0]);
  const { code, stdout } = await tableread(["verify", "mine:chat"], { cwd });
  expect(code).toBe(0);
  expect(stdout).toMatch(/changed: code\n[^]*3 ran: mine:chat \(green\), good:chat \(green\), mine:order/);
});

test("neither a flake nor an edited line is a fix", async () => {
  const cwd = await seenRed();
  expect(await verify(cwd)).toEqual([1, "something-changed"]);
  writeFileSync(path.join(cwd, "fix.js"), "");
  writeFileSync(path.join(cwd, "demos/chat.yaml"), "steps:\n  - user: Hello\n  - say: Done.\n");
  expect(await verify(cwd)).toEqual([1, "lines-unedited"]);
});

test("it needs an earlier red, a green cell and a green reference", async () => {
  const cwd = project({ good: app(), mine: app() }, { reference: "good" });
  expect(await verify(cwd, { FAULT: "hides-reply" })).toEqual([1, "was-red", "is-green", "reference-green"]);
});

test.for([
  ["mine", "is not a cell"],
  ["mine:chat --direct", "Leave out --direct"],
])("%j is a wrong call", async ([args, message]) => {
  const { code, stderr } = await tableread(["verify", ...args.split(" ")], { cwd: project({ mine: app() }) });
  expect(code).toBe(2);
  expect(stderr).toContain(message);
});
