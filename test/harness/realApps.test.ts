import { expect, test } from "vitest";
import { app, project, runTests } from "../support/project.js";

test("while cells play, a run writes no JSON where a watcher such as nodemon would see it", async () => {
  const run = await runTests(project({ shop: app({ FAULT: "lists-files" }) }));
  const written = run.read("server.log").match(/artifacts\S+\.json/g);
  expect(written).toContainEqual(expect.stringContaining("shop.chat/meta.json"));
  expect(written.filter((file) => !file.includes("/."))).toEqual([]);
  expect(run.read("cases/shop.chat/meta.json")).toContain("passed");
});
