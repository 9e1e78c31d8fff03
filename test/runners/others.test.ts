import path from "node:path";
import { expect, test } from "vitest";
import { start } from "../support/cli.js";
import { ROOT } from "../support/folder.js";
import { userProject } from "../support/userProject.js";

const TESTS = `
import OpenAI from "openai";
import { createMock } from "tableread";

async function askAndVerify(content) {
  const mock = await createMock({ fixtures: [{ match: { userMessage: /^hi$/ }, response: { content: "Hello." } }] });
  try {
    const openai = new OpenAI({ baseURL: mock.env.OPENAI_BASE_URL, apiKey: mock.env.OPENAI_API_KEY });
    await openai.chat.completions.create({ model: "gpt-4o", messages: [{ role: "user", content }] }).catch(() => "Sorry");
    mock.verify();
  } finally {
    await mock.close();
  }
}

test("a match", () => askAndVerify("hi"), 30_000);
test("a swallowed miss", () => askAndVerify("bye"), 30_000);`;

test("createMock works in node:test, with no other runner installed", async () => {
  const cwd = userProject({ "a.test.js": `import { test } from "node:test";${TESTS.replaceAll(", 30_000", "")}` }, [
    "openai",
  ]);
  const { code, stdout } = await start([], { cwd, script: "a.test.js" }).done;
  expect([code, stdout]).toEqual([1, expect.stringMatching(/pass 1\n.*fail 1\n/s)]);
  expect(stdout).toContain("No fixture matched");
});

test("createMock works in Jest", async () => {
  const cwd = userProject({ "a.test.js": TESTS, "jest.config.js": "export default { transform: {} };" }, ["openai"]);
  const script = path.join(ROOT, "node_modules/jest/bin/jest.js");
  const { stdout } = await start(["--json"], { cwd, script, env: { NODE_OPTIONS: "--experimental-vm-modules" } }).done;
  expect(JSON.parse(stdout).testResults[0].assertionResults).toMatchObject([
    { status: "passed" },
    { status: "failed", failureMessages: [expect.stringContaining("No fixture matched")] },
  ]);
});
