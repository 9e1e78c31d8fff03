import { cpSync } from "node:fs";
import path from "node:path";
import { expect, test } from "vitest";
import { serve, tableread } from "../support/cli.js";
import { folder, ROOT, writeFiles } from "../support/folder.js";
import { app, DEMOS } from "../support/project.js";
import { userProject } from "../support/userProject.js";

/** The user's code as it often is: it prints when it loads, and keeps a timer. */
const NOISE = `console.log("noise"); console.debug("noise"); process.stdout.write("noise\\n"); setInterval(() => {}, 1000);`;

function noisyProject() {
  const cwd = userProject({
    ...DEMOS,
    "tableread.config.js": `${NOISE}\nexport default ${JSON.stringify({ integrations: { a: app() }, workflows: { ask: "ask.js" } })};`,
    "ask.js": `import { defineWorkflow } from "tableread/workflow";
      export default defineWorkflow({ name: "ask", steps: ["approve"], parks: ["approve"], run(_, { ask }) { ${NOISE} return ask("approve", "Go on?"); } });`,
    "parser.js": `${NOISE}\nexport default () => ({ push() {}, end: () => ({ text: "", complete: false }) });`,
  });
  cpSync(path.join(ROOT, "tests"), path.join(cwd, "tests"), { recursive: true });
  return cwd;
}

test.for([
  ["test a:chat --direct", 0, { passed: true }],
  ["verify a:chat", 1, { passed: false }],
  ["lint", 0, { scripts: 2 }],
  ["matrix", 0, { rows: expect.any(Array) }],
  ["run ask", 3, { status: "parked" }],
  ["sim --parser parser.js", 1, { passed: false }],
])("%s --json prints its document alone, and ends, whatever the user's code does", async ([call, status, document]) => {
  const { code, stdout, stderr } = await tableread([...call.split(" "), "--json"], { cwd: noisyProject() });
  expect([code, JSON.parse(stdout), stderr]).toMatchObject([status, document, expect.stringContaining("noise")]);
});

test("so does up", async () => {
  const options = { cwd: noisyProject(), env: { TABLEREAD_FIRST_PORT: "30100" } };
  const { code, stdout } = await tableread(["up", "mine", "--json"], options);
  await tableread(["down", "--all"], options);
  expect([code, JSON.parse(stdout)]).toMatchObject([0, { name: "mine", failures: [] }]);
});

test("a wrong call ends, though the config keeps a timer", async () => {
  const { code, stderr } = await tableread(["test", "b"], { cwd: noisyProject() });
  expect([code, stderr]).toEqual([2, expect.stringContaining('"b"')]);
});

test.for(["--qeue=redis://:hunter2@localhost", "--admin-kye=hunter2", "--workers=redis://me:hunter2@localhost"])(
  "the mistake in %s is named without its secret",
  async (flag) => {
    const { code, stderr } = await tableread(["test", flag], { cwd: folder() });
    expect([code, stderr]).toEqual([2, expect.stringContaining(flag.split("=")[0])]);
    expect(stderr).not.toContain("hunter2");
  },
);

test("a live run that cannot be stored still shows its outcome", async () => {
  const cwd = noisyProject();
  writeFiles(cwd, { ".tableread": "" });
  const { code, stdout, stderr } = await tableread(["run", "ask", "--trace"], { cwd });
  expect([code, stderr]).toEqual([2, expect.stringContaining("Cannot write .tableread")]);
  expect(stdout).toMatch(/ask parked(?!.*Stored)/s);
});

test.for(["x", "80", "61000"])("TABLEREAD_FIRST_PORT=%s is a wrong setting", async (port) => {
  const { code, stderr } = await tableread(["slots"], { cwd: folder(), env: { TABLEREAD_FIRST_PORT: port } });
  expect([code, stderr]).toEqual([2, expect.stringContaining("a port from 1024 to 60936")]);
});

test("a failed samples command still prints a document", async () => {
  const cwd = folder();
  const { url } = await serve([], { cwd });
  const { code, stdout } = await tableread(["samples", "save", "--query", "x", "--json", "--url", url], { cwd });
  expect([code, JSON.parse(stdout).error]).toEqual([1, expect.stringContaining("No captured stream")]);
});

test.for([
  ["lint --config gone.yaml", "gone.yaml: no such file"],
  ["run gone --config config.yaml", "gone.js: no such file"],
  ["sim --parser gone.js", "gone.js: no such file"],
  ["drift", "no readable recording"],
  ["test --queue-wait 3", "--queue-wait goes with --queue"],
  ["slots --brief --json", "cannot be used with"],
  ["samples query --url localhost", "Give an http or https URL"],
])("%s is a wrong call, and says so on standard error alone", async ([call, message]) => {
  const cwd = folder({ "config.yaml": "workflows: { gone: gone.js }", "recordings/other.json": {} });
  expect(await tableread(call.split(" "), { cwd })).toEqual({
    code: 2,
    stdout: "",
    stderr: expect.stringContaining(message),
  });
});

test("lint checks the files of the config that it is given", async () => {
  const cwd = folder({ "e2e/config.yaml": "demos: plays", "e2e/plays/a.yaml": "steps: [{ user: hi }, { sya: Hi }]" });
  const { code, stdout } = await tableread(["lint", "--config", "e2e/config.yaml"], { cwd });
  expect([code, stdout]).toEqual([1, expect.stringContaining('e2e/plays/a.yaml:1: unknown key "sya"')]);
});
