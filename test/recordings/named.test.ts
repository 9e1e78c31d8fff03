import { existsSync, readdirSync } from "node:fs";
import path from "node:path";
import { expect, test } from "vitest";
import { upstream } from "../support/upstream.js";
import { runVitest, userProject } from "../support/userProject.js";

const TESTS = `
  import { test } from "tableread/vitest";
  import OpenAI from "openai";
  import { expect } from "vitest";
  const openai = new OpenAI({ maxRetries: 0 });
  const ask = (content) => openai.chat.completions.create({ model: "gpt-4o", messages: [{ role: "user", content }] }).then(({ choices }) => choices[0].message.content, () => "Sorry");
  test("named", async ({ llm }) => {
    llm.recording("greeting");
    await ask(process.env.LINE ?? "hi");
  });
  test("failing", async ({ llm }) => {
    llm.recording("failing");
    expect(await ask("hi")).toBe("something else");
  });
  test("unnamed", () => ask("hi"));`;

test("a test that names a recording makes it once and then replays it; no other test reaches the provider", async () => {
  const provider = await upstream();
  const cwd = userProject({ "a.test.js": TESTS });
  const real = { OPENAI_BASE_URL: `${provider.url}/gateway/v9`, OPENAI_API_KEY: "the-real-key" };

  const inCi = await runVitest(cwd, { ...real, CI: "true" }, ["-t", "^named"]);
  expect([inCi.results.named, provider.calls]).toEqual([
    expect.stringMatching(/greeting\.yaml does not exist.*TABLEREAD_RECORD=1/),
    [],
  ]);

  const first = await runVitest(cwd, { ...real, CI: "true", TABLEREAD_RECORD: "1" });
  expect(first.results).toMatchObject({ named: "passed", unnamed: expect.stringContaining("No fixture matched") });
  const asked = { url: "/gateway/v9/chat/completions", headers: { authorization: "Bearer the-real-key" } };
  expect(provider.calls).toMatchObject([asked, asked]);
  expect(readdirSync(path.join(cwd, "recordings")).filter((name) => name.endsWith(".yaml"))).toEqual(["greeting.yaml"]);

  expect((await runVitest(cwd, { CI: "true" }, ["-t", "^named"])).results.named).toBe("passed");
  expect((await runVitest(cwd, { ...real, LINE: "hello" }, ["-t", "^named"])).results.named).toMatch(
    /differs from its recording.*"hi".*"hello"/s,
  );
  expect(provider.calls).toHaveLength(2);

  expect(
    (await runVitest(cwd, { ...real, LINE: "hello", TABLEREAD_RECORD: "all" }, ["-t", "^named"])).results.named,
  ).toBe("passed");
  expect([provider.calls.length, existsSync(path.join(cwd, "recordings/.tableread/greeting.yaml.drift.json"))]).toEqual(
    [3, false],
  );
});
