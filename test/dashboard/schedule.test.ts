import { once } from "node:events";
import { createServer } from "node:http";
import { json } from "node:stream/consumers";
import { expect, onTestFinished, test } from "vitest";
import { tableread } from "../support/cli.js";
import { dashboard } from "../support/dashboard.js";
import { folder, writeFiles } from "../support/folder.js";
import { pidsIn, stillRunning } from "../support/processes.js";
import { app, APP, DEMOS, project } from "../support/project.js";

const EVERY_SECOND = "* * * * * *";

test("entries take turns, and the webhook hears each change of colour", async () => {
  const calls = [];
  const receiver = createServer((request, response) => {
    void json(request).then((body) => response.writeHead([404, 503][calls.push(body) - 1] ?? 200).end());
  });
  await once(receiver.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void receiver.close());
  const cwd = project(
    { a: app({}, { command: `echo "$HOOK"; FAULT=$(cat fault) ${APP}` }) },
    {
      files: { fault: "no-tool-loop" },
      schedule: ["a:order", "--d5"].map((arg) => ({ cron: EVERY_SECOND, args: [arg] })),
      webhook: "${HOOK}",
    },
  );
  const env = { HOOK: `http://127.0.0.1:${receiver.address().port}/private-path` };
  const { output, text } = await dashboard(cwd, ["--schedule"], env);

  await expect.poll(text).toContain("the webhook answered 404");
  writeFiles(cwd, { fault: "" });
  await expect.poll(() => calls.length).toBe(3);
  expect(calls.map(({ changes }) => changes)).toMatchObject([
    [{ integration: "a", demo: "order", from: null, to: "red", diagnosis: "no-tool-loop" }],
    [{ integration: "a", demo: "order", from: "red", to: "green" }],
    // Sent again after the 503.
    calls[1].changes,
  ]);
  const turns = output.stdout.match(/: (started|\d+ passed)/g).map((line) => (line.includes("started") ? "(" : ")"));
  expect(turns.join("")).toMatch(/^(\(\)){2,}\(?$/);

  const page = await text("/?cell=a:order");
  expect(page).toContain("heard: Where is order 42?");
  expect(page + output.stdout + output.stderr).not.toContain("private-path");
  const second = await tableread(["dashboard", "--schedule"], { cwd, env });
  expect([second.code, second.stderr]).toEqual([2, expect.stringContaining("Another dashboard runs the schedule")]);
});

test("a scheduled run ends with a dashboard that is killed", async () => {
  const cwd = project({ a: app({ FAULT: "hangs", PID_FILE: "pids" }) }, { schedule: [{ cron: EVERY_SECOND }] });
  const { child } = await dashboard(cwd, ["--schedule"]);
  await expect.poll(() => pidsIn(cwd).length).toBe(4);
  child.kill("SIGKILL");
  await expect.poll(() => stillRunning(pidsIn(cwd))).toEqual([]);
});

test.for([
  ['schedule:\n  - cron: "61 * * * *"', /yaml:3: cron "61 \* \* \* \*" cannot be read: .*61/],
  ['schedule:\n  - cron: "0 0 31 2 *"', /yaml:3: .* never comes due/],
  ['schedule:\n  - cron: "@daily"\n    timezone: Mars', /yaml:4: "Mars" is no time zone/],
  ['schedule:\n  - cron: "@daily"\n    args: [--d7]', /yaml:4: unknown option '--d7'/],
  ['schedule:\n  - cron: "@daily"\n    args: [b]', /yaml:4: Unknown integration "b"/],
  ['schedule: [{ cron: "@daily" }]\nwebhook: ${UNSET_HOOK}', /yaml:3: .* UNSET_HOOK, which is not set/],
  ["", /--schedule has nothing to run/],
])("a mistake stops the start: %j", async ([settings, message]) => {
  const config = `integrations: ${JSON.stringify({ a: app() })}\n${settings}\n`;
  const cwd = folder({ ...DEMOS, "tableread.config.yaml": config });
  const { code, stderr } = await tableread(["dashboard", "--schedule"], { cwd });
  expect([code, stderr]).toEqual([2, expect.stringMatching(message)]);
});
