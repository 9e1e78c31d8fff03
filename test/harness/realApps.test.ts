import { expect, test } from "vitest";
import { APP, app, project, runTests } from "../support/project.js";

test("while cells play, a run writes no JSON where a watcher such as nodemon would see it", async () => {
  const run = await runTests(project({ shop: app({ FAULT: "lists-files" }) }));
  const written = run.read("server.log").match(/artifacts\S+\.json/g);
  expect(written).toContainEqual(expect.stringContaining("shop.chat/meta.json"));
  expect(written.filter((file) => !file.includes("/."))).toEqual([]);
  expect(run.read("cases/shop.chat/meta.json")).toContain("passed");
});

test("the secrets in .env files, and a provider's key under another name, are in no artifact", async () => {
  const files = {
    ".env": '\uFEFFSTRIPE_SECRET="whsec-from-above"\r\nMODE=development # not a secret\r\n',
    "web/.env.local": "export DATABASE_URL=postgres://shop:hunter2hunter2@db/shop\n",
    "web/start.sh": `cat ../.env .env.local; echo "own key: $LLM_API_KEY"; exec ${APP}`,
  };
  const key = "a-real-key-of-some-length";
  const cwd = project({ shop: app({}, { cwd: "web", command: "sh start.sh" }) }, { files });
  const log = (await runTests(cwd, ["--d5"], { OPENAI_API_KEY: key, LLM_API_KEY: key })).read("server.log");
  expect(log).toContain('STRIPE_SECRET="[REDACTED]"');
  expect(log).toContain("postgres://shop:[REDACTED]@db");
  expect(log).toContain("MODE=development");
  expect(log).toContain("own key: tableread-dummy-key");
});
