import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { createServer } from "node:http";
import os from "node:os";
import path from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { start, tableread } from "../support/cli.js";
import { writeFiles } from "../support/folder.js";
import { pidsIn, stillRunning } from "../support/processes.js";
import { APP, app, project, runTests } from "../support/project.js";

// Apart from the ports that a developer's own stacks use.
const FIRST_PORT = 25_000;
const env = { TABLEREAD_FIRST_PORT: String(FIRST_PORT) };

const DATABASE =
  "echo $$ >> db.pid; echo \"db is up\"; exec node -e \"require('net').createServer().listen(process.env.PORT, '127.0.0.1')\"";

function stackProject(appEnv = {}, settings = {}) {
  const cwd = project(
    { shop: app(appEnv, { command: `echo $$ >> app.pid; exec ${APP}`, services: { db: { command: DATABASE } } }) },
    settings,
  );
  const run = (...args) => tableread(args, { cwd, env });
  onTestFinished(() => start(["down", "--all"], { cwd, env, cleanUp: false }).done.then(() => undefined));
  return {
    cwd,
    run,
    test: (...args) => runTests(cwd, ["shop:chat", ...args], env),
    held: async () => JSON.parse((await run("slots", "--json")).stdout).slots.filter(({ live }) => live),
    alive: () => stillRunning([...pidsIn(cwd, "app.pid"), ...pidsIn(cwd, "db.pid")]),
    starts: () => ["app.pid", "db.pid"].map((name) => pidsIn(cwd, name).length),
  };
}

test("eight isolated runs at once pass, each in its own slot, and leave nothing", async () => {
  const { cwd, held, alive, starts } = stackProject();
  // Each stays in its slot until all eight have one.
  const wait = "echo $$ >> waiting.pid; until [ $(wc -l < waiting.pid) -ge 8 ]; do sleep 0.05; done";
  writeFiles(cwd, {
    "tableread.config.json": {
      ...JSON.parse(readFileSync(path.join(cwd, "tableread.config.json"), "utf8")),
      preflight: [wait],
    },
  });
  const runs = await Promise.all(
    Array.from({ length: 8 }, () => tableread(["test", "--d5", "--isolate", "--json"], { cwd, env })),
  );
  expect(runs.map(({ code }) => code)).toEqual(Array(8).fill(0));
  expect(new Set(runs.map(({ stdout }) => JSON.parse(stdout).stack.slot)).size).toBe(8);
  expect([starts(), alive(), await held()]).toEqual([[8, 8], [], []]);
});

test("a stranger's server makes the picker pass over its slot, fails a pinned run, and is left alive", async () => {
  const stranger = createServer((_request, response) => response.end("ok")).listen(FIRST_PORT + 102, "127.0.0.1");
  await once(stranger, "listening");
  onTestFinished(() => void stranger.close());
  const stack = stackProject();
  expect((await stack.test("--isolate")).summary.stack.slot).toBe(2);
  expect(await stack.run("test", "--isolate=1")).toMatchObject({
    code: 2,
    stderr: expect.stringContaining(`listens on port ${FIRST_PORT + 102}`),
  });
  expect((await stack.run("slots", "--free", "--brief")).stdout).toMatch(/^2\n3\n.*\n45\n$/s);
  expect(
    (await runTests(stack.cwd, ["--d5", "--direct"], { ...env, TABLEREAD_ISO_SLOT: "7" })).summary.stack.slot,
  ).toBe(7);
  expect([stranger.listening, await stack.held()]).toEqual([true, []]);
});

test("a kept stack stays, is made anew on its slot by name, and ends with the command that was printed", async () => {
  const stack = stackProject();
  const first = await runTests(stack.cwd, ["--d5", "--isolate", "mine", "--keep"], { ...env, TABLEREAD_ISO_SLOT: "3" });
  expect([first.stdout, stack.alive().length]).toEqual([
    expect.stringContaining("End it with: tableread down mine"),
    2,
  ]);
  expect((await fetch(`${first.summary.stack.addresses.shop.app}/healthz`)).status).toBe(200);
  expect((await stack.run("slots")).stdout).toMatch(
    /SLOT +NAME +DIR +PID +LIVE +PORTS +OFFSET +PROJECT\n.*\n3 +mine +\S+ +\d+ +live +25300-25399 +\+300 +\S+config\.json/s,
  );
  expect((await stack.run("logs", "mine")).stdout).toMatch(/db is up.*heard: Hello/s);
  expect((await stack.run("test", "--isolate=3")).stderr).toContain('the stack "mine"');

  expect((await stack.test("--isolate", "mine", "--keep")).summary.stack.slot).toBe(3);
  expect([stack.starts(), stack.alive().length]).toEqual([[2, 2], 2]);
  expect((await stack.run("down", "mine")).code).toBe(0);
  expect([stack.alive(), await stack.held()]).toEqual([[], []]);
});

test("--warm leaves unchanged parts running, and still picks up edited demos, fixtures and code", async () => {
  const stack = stackProject(
    { FAULT: "side-call" },
    { files: { "fixtures/a.json": { fixtures: [{ match: { userMessage: "title" }, response: { content: "A" } }] } } },
  );
  const warm = () => stack.test("--isolate", "mine", "--warm");
  await warm();
  writeFiles(stack.cwd, {
    "demos/chat.yaml": "steps: [{ user: Hello }, { say: Edited. }]",
    "fixtures/a.json": { fixtures: [{ match: {}, response: { content: "Second title" } }] },
  });
  const second = await warm();
  expect([second.code, stack.starts()]).toEqual([0, [1, 1]]);
  expect(second.read("server.log")).toMatch(/Second title.*Edited\./s);
  writeFiles(stack.cwd, { "src/helper.js": "// edited" });
  await warm();
  expect(stack.starts()).toEqual([2, 1]);
});

test("a run uses the base stack while it is up", async () => {
  const stack = stackProject();
  expect(await stack.run("up")).toMatchObject({
    code: 0,
    stdout: expect.stringMatching(/slot 0.*app http:\/\/127\.0\.0\.1:250\d\d/s),
  });
  expect([(await stack.test()).summary.stack.name, stack.starts()]).toEqual(["base", [1, 1]]);
  await stack.run("down");
  expect([stack.alive(), (await stack.test()).summary.stack]).toEqual([[], undefined]);
});

test("a name in use fails loudly, and kill -9 of the command leaves nothing", async () => {
  const stack = stackProject({ FAULT: "hangs" });
  const running = start(["test", "--isolate", "mine"], { cwd: stack.cwd, env });
  await expect.poll(stack.starts).toEqual([1, 1]);
  expect(await stack.run("test", "--isolate", "mine")).toMatchObject({
    code: 2,
    stderr: expect.stringContaining(`in use by a running command (pid ${running.child.pid})`),
  });
  running.child.kill("SIGKILL");
  await expect.poll(stack.alive).toEqual([]);
  await expect.poll(stack.held).toEqual([]);
});

test("up --only starts that integration alone", async () => {
  const counted = (name) => app({}, { command: `echo $$ >> ${name}.pid; exec ${APP}` });
  const cwd = project({ shop: counted("shop"), desk: counted("desk") });
  onTestFinished(() => start(["down", "--all"], { cwd, env, cleanUp: false }).done.then(() => undefined));
  const up = (slug) => tableread(["up", "mine", "--only", slug], { cwd, env });
  expect(await up("dsk")).toMatchObject({ code: 2, stderr: expect.stringContaining('Did you mean "desk"') });
  expect((await up("desk")).code).toBe(0);
  expect(["shop.pid", "desk.pid"].map((name) => stillRunning(pidsIn(cwd, name)).length)).toEqual([0, 1]);
});

test("a kept stack expires when idle, and one whose host was killed is stale until it is reclaimed", async () => {
  const idle = stackProject({}, { idleTimeout: 0.2 });
  await idle.test("--keep");
  await expect.poll(idle.held).toEqual([]);
  expect(idle.alive()).toEqual([]);

  const stack = stackProject();
  await stack.test("--isolate=4", "--keep");
  process.kill((await stack.held())[0].pid, "SIGKILL");
  await expect.poll(stack.alive).toEqual([]);
  expect(await stack.held()).toMatchObject([{ slot: 4, live: "stale" }]);
  expect((await stack.test("--isolate=4")).code).toBe(0);
});

test("a process that has a recorded id but is not ours is never signalled", async () => {
  const bystander = spawn(process.execPath, ["-e", "process.stdin.resume()"]);
  onTestFinished(() => void bystander.kill());
  const stack = stackProject();
  const record = {
    version: 1,
    name: "old",
    project: "x",
    machine: os.hostname(),
    pid: bystander.pid,
    started: "long ago",
    token: "t",
    marker: "TABLEREAD_PROCESS_0",
    phase: "hosted",
  };
  writeFiles(path.join(stack.cwd, ".tableread/state/slots"), {
    "1/slot.json": record,
    "2/slot.json": { ...record, name: "far", machine: "elsewhere" },
  });
  expect((await stack.held()).map(({ live }) => live)).toEqual(["stale", "inconclusive"]);
  await stack.run("down", "old");
  expect([stillRunning([String(bystander.pid)]).length, (await stack.held()).map(({ slot }) => slot)]).toEqual([
    1,
    [2],
  ]);
  expect((await stack.run("test", "--isolate=2")).stderr).toContain("cannot be checked from here");
});

test.each([
  [["--isolate", "shop"], /reads as a cell/],
  [["--isolate", "shop:chat"], /reads as a cell/],
  [["--isolate=46"], /Slots are 1 to 45/],
  [["--isolate=0"], /base stack's/],
  [["--warm"], /needs one's name/],
  [["--keep", "--direct"], /cannot run in it/],
])("%j exits 2", async (args, message) => {
  expect(await tableread(["test", ...args], { cwd: project({ shop: app() }), env })).toMatchObject({
    code: 2,
    stderr: expect.stringMatching(message),
  });
});

test("a service that detaches gets its ports and folder, is checked by a command, and is stopped by its own", async () => {
  const service = {
    ports: ["SQL_PORT", "ADMIN_PORT"],
    command:
      'node -e "setInterval(() => {}, 999)" & echo $! > db.pid; echo "$TABLEREAD_STACK $SQL_PORT $ADMIN_PORT $TABLEREAD_RUN_DIR" > started.log',
    ready: { command: "test -s started.log" },
    stop: "kill -0 $(cat db.pid) && echo $TABLEREAD_STACK > stopped.log",
  };
  const cwd = project({
    shop: app({ DB: "${SQL_PORT}" }, { command: `echo $DB > app.log; ${APP}`, services: { db: service } }),
  });
  expect((await runTests(cwd, ["--d5"])).code).toBe(0);
  const read = (name) => readFileSync(path.join(cwd, name), "utf8").trim();
  const [name, sql, admin, runDir] = read("started.log").split(" ");
  expect([
    read("stopped.log"),
    read("app.log"),
    sql === admin,
    existsSync(runDir),
    stillRunning(pidsIn(cwd, "db.pid")),
  ]).toEqual([name, sql, false, false, []]);
});

test("a service that dies is the cause, with its own output", async () => {
  const { cells } = await runTests(
    project({ shop: app({}, { services: { db: { command: "echo no space left; exit 1" } } }) }),
    ["--d5"],
  );
  expect(cells["shop:chat"].diagnosis).toEqual({
    code: "service-failed",
    message: expect.stringMatching(/The service "db" exited.*no space left/s),
  });
});

test("only the target is built, and only when its inputs or outputs have changed", async () => {
  const built = (cwd) => app({}, { cwd, build: "echo $$ >> ../builds.pid; cp source.txt output.txt" });
  const cwd = project({ a: built("a"), b: built("b") }, { files: { "a/source.txt": "one", "b/source.txt": "one" } });
  const buildsAfter = async (files) => {
    writeFiles(cwd, files);
    await runTests(cwd, ["a:chat"]);
    return pidsIn(cwd, "builds.pid").length;
  };
  const counts = [];
  for (const files of [
    {},
    { "a/source.txt": "one", "b/source.txt": "two", "demos/order.yaml": "steps: [{ user: a }, { say: b }]" },
    { "a/source.txt": "two" },
    { "a/output.txt": "" },
    { "a/artifacts/editor.js": "source, whatever its folder is called" },
  ]) {
    counts.push(await buildsAfter(files));
  }
  expect([counts, readdirSync(path.join(cwd, "b"))]).toEqual([[1, 1, 2, 3, 4], ["source.txt"]]);
});
