import { expect, test } from "vitest";
import { runVitest, userProject } from "../support/userProject.js";

const LONG_TITLE = "長🌍".repeat(2000);

const TESTS = `
  import { test } from "tableread/vitest";
  import { afterEach, describe, expect, test as plainTest } from "vitest";
  const ask = () => fetch(process.env.OPENAI_BASE_URL + "/responses", { method: "POST", body: '{"model":"m","input":"hi"}' });
  describe("with a reset after each", () => {
    afterEach(({ llm }) => llm.reset());
    test("swallowed", () => ask());
  });
  test("reset on purpose", async ({ llm }) => { await ask(); llm.reset(); });
  test("${LONG_TITLE}", async ({ llm }) => { llm.script([{ say: "Hello." }]); await ask(); });
  plainTest("plain", ask);
  plainTest("plain, with no call", () => expect(1).toBe(1));`;

test("a miss fails a test with a reset in afterEach, and one from vitest's own test; any title works", async () => {
  const { results } = await runVitest(userProject({ "a.test.js": TESTS }));
  expect(results).toEqual({
    swallowed: expect.stringContaining("No fixture matched"),
    "reset on purpose": "passed",
    [LONG_TITLE]: "passed",
    plain: expect.stringMatching(/Import its `test` from "tableread\/vitest": No fixture matched/),
    "plain, with no call": "passed",
  });
});
