// Users, rights and TLS.
import { once } from "node:events";
import { createServer } from "node:tls";
import { Redis } from "ioredis";
import { describe, expect, onTestFinished, test } from "vitest";
import { tableread } from "../support/cli.js";
import { dashboard } from "../support/dashboard.js";
import { app, project, runTests } from "../support/project.js";
import { hasRedis, startRedis, startWorker } from "../support/redis.js";

const RIGHTS = "~tableread* +@all -@dangerous +info";
const PASSWORD = "pw-47";

async function redisWithUser(rights) {
  const { url } = await startRedis();
  const admin = new Redis(url);
  onTestFinished(() => admin.disconnect());
  const grant = (rules) => admin.acl("SETUSER", "ci", ...rules.split(" "));
  await grant(`on >${PASSWORD} ${rights}`);
  return { grant, bare: url.replace("//", "//ci@"), url: url.replace("//", `//ci:${PASSWORD}@`) };
}

describe.runIf(hasRedis)("an ACL user", () => {
  test("needs only the rights that we name, and the app never gets its password", async () => {
    const [cwd, { bare, url }] = [project({ web: app({ FAULT: "leaks" }) }), await redisWithUser(RIGHTS)];
    await startWorker(bare, cwd, { TABLEREAD_QUEUE_PASSWORD: PASSWORD });
    const run = await runTests(cwd, ["--d5", "--queue", url]);
    expect([run.code, run.read("server.log")]).toEqual([0, expect.stringContaining("TABLEREAD_STACK")]);
    expect(run.stdout + run.read("server.log")).not.toContain(PASSWORD);
  });

  test.for(["~* +@all -@dangerous", "~* +@all -@scripting", "~other:* +@all"])(
    "with %s is told what it lacks",
    async (rights) => {
      const { url } = await redisWithUser(rights);
      const { code, stderr } = await tableread(["worker", "--queue", url], { cwd: project({ web: app() }) });
      expect([code, stderr]).toEqual([2, expect.stringContaining(RIGHTS)]);
    },
  );

  test("that loses a right says so once, and works again when it is back", async () => {
    const [cwd, { url, grant }] = [project({ web: app() }), await redisWithUser(`${RIGHTS} -bzpopmin`)];
    const worker = await startWorker(url, cwd);
    await expect.poll(() => worker.output.stdout).toContain("refused a command: NOPERM");
    await grant("+bzpopmin");
    expect((await runTests(cwd, ["--d5", "--queue", url])).code).toBe(0);
    expect(worker.output.stdout.match(/refused a command/g)).toHaveLength(1);
  });

  test("the dashboard follows a scheduled run on the queue, and names its worker but no password", async () => {
    const { url, bare } = await redisWithUser(RIGHTS);
    const schedule = [
      { cron: "* * * * * *", args: ["--d5", "--queue", url] },
      { cron: "@yearly", args: [`--queue=${bare}?password=${PASSWORD}`] },
    ];
    const cwd = project({ web: app() }, { schedule });
    const worker = await startWorker(url, cwd);
    const { text, output } = await dashboard(cwd, ["--schedule"]);
    await expect.poll(() => text("/?cell=web:chat")).toContain(worker.name);
    expect((await text()) + output.stdout).not.toContain(PASSWORD);
  });
});

test("TLS names the host that it wants", async () => {
  const names = [];
  const server = createServer({ SNICallback: (name, done) => done(new Error(`No certificate ${names.push(name)}`)) });
  await once(server.listen(0, "localhost"), "listening");
  onTestFinished(() => void server.close());
  const url = `rediss://localhost:${server.address().port}`;
  const { code } = await tableread(["worker", "--queue", url], { cwd: project({ web: app() }) });
  expect([code, names[0]]).toEqual([2, "localhost"]);
});
