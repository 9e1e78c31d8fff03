import { readFileSync } from "node:fs";
import path from "node:path";
import { expect, test } from "vitest";
import { tableread } from "../support/cli.js";
import { folder } from "../support/folder.js";
import { APP, app, DEMOS, project, runTests } from "../support/project.js";

test.each([
  [["--d5"], ["a:chat", "b:chat"], []],
  [["--d6"], ["a:chat", "a:order", "b:chat"], ["a", "b"]],
  [["a"], ["a:chat", "a:order"], ["a"]],
  [["--d5", "a:order"], ["a:order"], []],
  [["--d6", "b:chat", "b:chat"], ["b:chat"], []],
])("%j runs %j", async (args, cells, verdicts) => {
  const run = await runTests(
    project({ a: app(), b: app({}, { demos: ["chat"] }), "no-driver": { command: APP } }),
    args,
  );
  expect(run.code).toBe(0);
  expect(Object.keys(run.cells)).toEqual(cells);
  expect(run.summary.integrations.map(({ integration }) => integration)).toEqual(verdicts);
});

test("each stack gets a worker process, and --direct runs the same cells with none", async () => {
  const workers = async (...args) =>
    (await runTests(project({ a: app(), b: app() }), args)).summary.cases.map(({ worker, passed }) => passed && worker);
  const [a1, a2, b1, b2] = await workers();
  expect([a1, b1]).toEqual([a2, b2]);
  expect(`${a1} ${b1}`).toMatch(/^worker-(\d+) worker-(?!\1$)\d+$/);
  expect(await workers("--direct")).toEqual(["direct", "direct", "direct", "direct"]);
});

test("--d6 fails an integration that left a declared demo unrun", async () => {
  const { code, summary, stdout } = await runTests(project({ a: app(), b: { command: APP, demos: ["order"] } }), [
    "--d6",
  ]);
  expect(code).toBe(1);
  expect(summary.stats).toEqual({ total: 3, passed: 2, failed: 0, skipped: 1 });
  expect(summary.integrations[1]).toEqual({ integration: "b", passed: false, failed: [], unrun: ["order"] });
  expect(stdout).toMatch(/b left 1 declared demo unrun: order\. "b" has no driver/);
});

test("a run that checked nothing is not green", async () => {
  const { code, stdout } = await runTests(project({ a: app({}, { demos: ["order"] }) }), ["--d5"]);
  expect([code, stdout]).toEqual([1, expect.stringContaining("Nothing was checked")]);
});

test("a failed preflight ends the run with a summary, and --no-preflight skips it", async () => {
  const settings = { preflight: ["echo linted", "echo broken; exit 4", "echo never"] };
  const failed = await runTests(project({ a: app() }, settings));
  expect([failed.code, failed.summary.stats.skipped]).toEqual([1, 2]);
  expect(failed.read("preflight.log")).toBe(
    "$ echo linted\nlinted\n(exit code 0)\n$ echo broken; exit 4\nbroken\n(exit code 4)\n",
  );
  expect(failed.read("junit.xml")).toContain("Preflight failed");
  expect((await runTests(project({ a: app() }, settings), ["--no-preflight"])).code).toBe(0);
});

test("a TypeScript config can drive the app with a function", async () => {
  const config = `
    const driver = async ({ fetch, messages }: any): Promise<string> =>
      (await (await fetch("/chat", { method: "POST", body: JSON.stringify({ messages }) })).json()).reply.text;
    export default { integrations: { a: { command: ${JSON.stringify(APP)}, driver } } };`;
  expect((await runTests(folder({ "tableread.config.ts": config, ...DEMOS }))).outcomes).toEqual({
    "a:chat": "passed",
    "a:order": "passed",
  });
});

const CONFIG = "integrations:\n  shop:\n    command: node app.js\n    driver: { kind: http, path: /chat }\n";
const WITH_API = { "tableread.config.yaml": `${CONFIG}    api: { protocols: [openai-chat, anthropic] }\n` };

test.each([
  [
    {},
    ["shp"],
    /Unknown integration "shp" in tableread\.config\.yaml\. Did you mean "shop"\? Valid integrations: shop\./,
  ],
  [{}, ["shop:ordr"], /Unknown demo "ordr" in demos\. Did you mean "order"\? Valid demos: chat, order\./],
  [WITH_API, ["shop:ordr"], /Did you mean "order"\? Valid demos: chat, order\.\n$/],
  [WITH_API, ["shop:burst"], /For the API scenario, write shop:api\.openai-chat\.burst\.\n$/],
  [
    WITH_API,
    ["shop:api.antropic.burst"],
    /Did you mean "anthropic"\? Valid names after "api\.": health, openai-chat, anthropic\.\n$/,
  ],
  [WITH_API, ["shop:api.anthropic.brust"], /Valid names after "api\.anthropic\.": models, reply, /],
  [{}, ["--d5"], /needs a "representative" demo.*chat, order/],
  [{}, ["--d5", "--d6"], /cannot be used with/],
  [{}, ["--config", "other.yaml"], /other\.yaml: no such file/],
  [{}, ["--out", "demos/chat.yaml/runs"], /Cannot write to.*--out/],
  [
    { "tableread.config.yaml": `${CONFIG}    redy: /\n` },
    [],
    /^tableread\.config\.yaml:5: unknown key "redy"\. Did you mean "ready"\? Valid keys: cwd/,
  ],
  [{ "tableread.config.yaml": CONFIG.replace("http", "grpc") }, [], /:4: kind must be "http"/],
  [{ "tableread.config.yaml": CONFIG.replace("shop", "../x") }, [], /:2: .*not a usable slug/],
  [
    { "tableread.config.yaml": `${CONFIG}    demos: [chat, refund]\n` },
    [],
    /:5: unknown demo "refund"\. Valid demos: chat, order/,
  ],
  [{ "tableread.config.yaml": `${CONFIG}    cwd: apps/shop\n` }, [], /:5: apps\/shop is not a folder/],
  [
    { "tableread.config.yaml": `${CONFIG}    env:\n      A: \${NOT_SET_ANYWHERE}\n` },
    [],
    /:6: \$\{NOT_SET_ANYWHERE\} is not set/,
  ],
  [{ "tableread.config.yaml": `${CONFIG}fixtures: [mocks]\n` }, [], /:5: mocks does not exist/],
  [{ "tableread.config.yaml": "integrations:\n  shop: { command: x }\n" }, [], /Nothing to run/],
  [{ "tableread.config.js": "" }, [], /several configs/],
  [
    { "typo.ts": "export default {\n integrations: { a: {\n command: 'x',\n redy: '/' } } }" },
    ["--config", "typo.ts"],
    /^typo\.ts:4: unknown key "redy"/,
  ],
  [{ "bad.ts": "\nexport default {{" }, ["--config", "bad.ts"], /^bad\.ts:2: cannot load it/],
  [{ "fixtures/a.json": '{\n"fixtures": [}' }, [], /^fixtures\/a\.json:2: not valid JSON/],
  [
    { "demos/chat.yaml": "steps:\n  - user: Hello\n  - sey: Hi\n" },
    [],
    /^demos\/chat\.yaml:3: unknown key "sey"\. Did you mean "say"/,
  ],
  [{ "demos/chat.yaml": "steps:\n  - say: Hi\n" }, [], /^demos\/chat\.yaml:2: a demo starts with the user/],
])("a wrong call or file exits 2 and says where (%#)", async (files, args, message) => {
  const cwd = folder({ "tableread.config.yaml": CONFIG, ...DEMOS, ...files });
  const { code, stderr } = await tableread(["test", ...args], { cwd });
  expect([code, stderr]).toEqual([2, expect.stringMatching(message)]);
  expect(stderr).not.toMatch(/^\s+at /m);
});

test("init gives a project a config and a demo that pass, and never overwrites", async () => {
  const cwd = folder({ "package.json": { name: "@acme/Help Desk", scripts: { start: APP } } });
  expect((await tableread(["test"], { cwd })).stderr).toContain('Run "tableread init"');
  expect((await tableread(["init"], { cwd })).code).toBe(0);
  const written = readFileSync(path.join(cwd, "tableread.config.yaml"), "utf8");
  expect((await runTests(cwd, ["--d5"])).outcomes).toEqual({ "help-desk:agentic-chat": "passed" });
  expect((await tableread(["init"], { cwd })).code).toBe(2);
  expect(readFileSync(path.join(cwd, "tableread.config.yaml"), "utf8")).toBe(written);
});
