import { describe, expect, test } from "vitest";
import { start } from "../support/cli.js";
import { folder } from "../support/folder.js";
import { pidsIn, stillRunning } from "../support/processes.js";
import { APP, app, artifactsOf, DEMOS, project, runTests } from "../support/project.js";

/** Each app writes down itself, its shell, a child that ignores SIGTERM, and one that also left the process group. */
const withChildren = (env) => project({ a: app({ PID_FILE: "pids", ...env }, { command: `${APP}; true` }) });

describe.each([[[]], [["--direct"]]])("with %j, no process outlives", (args) => {
  test.each([
    ["a green run", {}, 0],
    ["an app that crashed", { FAULT: "crashes-on-hello" }, 1],
  ])("%s", async (_what, env, code) => {
    const cwd = withChildren(env);
    expect((await runTests(cwd, ["--d5", ...args])).code).toBe(code);
    expect(pidsIn(cwd)).toHaveLength(4);
    expect(stillRunning(pidsIn(cwd))).toEqual([]);
  });

  test("Ctrl-C, which still leaves a summary", async () => {
    const cwd = withChildren({ FAULT: "hangs" });
    const run = start(["test", ...args], { cwd });
    await expect.poll(() => pidsIn(cwd)).toHaveLength(4);
    expect(stillRunning(pidsIn(cwd))).toHaveLength(4);
    run.child.kill("SIGINT");
    expect((await run.done).code).toBe(130);
    expect(stillRunning(pidsIn(cwd))).toEqual([]);
    expect(artifactsOf(cwd).summary).toMatchObject({ passed: false, interrupted: true, stats: { skipped: 2 } });
  });

  test("kill -9 of the command", async () => {
    const cwd = withChildren({ FAULT: "hangs" });
    const run = start(["test", ...args], { cwd });
    await expect.poll(() => pidsIn(cwd)).toHaveLength(4);
    run.child.kill("SIGKILL");
    await expect.poll(() => stillRunning(pidsIn(cwd))).toEqual([]);
  });
});

test("an app ends though its worker died the moment that it started", async () => {
  const cwd = project({ a: app({}, { command: `kill -9 $PPID; echo $$ >> pids; exec ${APP}` }) });
  expect((await runTests(cwd, ["--d5"])).outcomes).toEqual({ "a:chat": "worker-died" });
  expect(pidsIn(cwd)).not.toEqual([]);
  await expect.poll(() => stillRunning(pidsIn(cwd))).toEqual([]);
});

test("a worker that dies leaves one red cell and no process, and the run goes on", async () => {
  const config = `export default { integrations: { a: { command: ${JSON.stringify(`${APP}; true`)}, env: { PID_FILE: "pids" },
    driver: ({ fetch, messages }) => messages[0].content === "Hello"
      ? process.kill(process.pid, "SIGKILL")
      : fetch("/chat", { method: "POST", body: JSON.stringify({ messages }) }) } } };`;
  const cwd = folder({ "tableread.config.js": config, ...DEMOS });
  expect((await runTests(cwd)).outcomes).toEqual({ "a:chat": "worker-died", "a:order": "passed" });
  expect(pidsIn(cwd)).toHaveLength(8);
  expect(stillRunning(pidsIn(cwd))).toEqual([]);
});
