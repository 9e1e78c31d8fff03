import { afterAll, aroundEach, test as base, expect, type TestAPI } from "vitest";
import type { Library } from "../fixtures/Library.js";
import { loadSources, type FixtureSource } from "../mock/loadSources.js";
import { MockScope, wholeJournal } from "../mock/MockScope.js";
import type { AnswerSettings } from "../mock/MockSettings.js";
import { checkSent, type SentMatch } from "../mock/sentRequests.js";
import { VerificationError } from "../mock/verify.js";
import { Place } from "../support/Place.js";
import { TestMock } from "./TestMock.js";

export interface LlmOptions extends AnswerSettings {
  /** Files, folders and inline fixtures that each test's scope starts with. */
  fixtures?: FixtureSource | FixtureSource[];
}

export interface LlmFixtures {
  /** The test's own scope of the mock. It verifies itself when the test ends. */
  llm: MockScope;
  /** Set with `test.override({ llmOptions })` or `test.extend({ llmOptions })`. */
  llmOptions: LlmOptions;
}

declare module "vitest" {
  // oxlint-disable-next-line typescript/no-explicit-any -- it has to repeat vitest's own declaration
  interface Matchers<T = any> {
    /** A chat request fit these match keys, or exactly `times` did. */
    toHaveReceived(match: SentMatch, options?: { times?: number }): T;
  }
}

const mock = await TestMock.start();
const libraries = new WeakMap<LlmOptions, Promise<Library>>();

function failOn(problems: string[]): void {
  if (problems.length > 0) throw new VerificationError(problems);
}

aroundEach((runTest, { task }) => mock.caller.run(task, runTest));
afterAll(() => failOn(mock.strayProblems()));

expect.extend({
  toHaveReceived(llm: unknown, match: SentMatch, { times }: { times?: number } = {}) {
    if (!(llm instanceof MockScope))
      throw new TypeError("toHaveReceived is for the llm fixture, or a mock: expect(llm).toHaveReceived(…)");
    const { pass, message } = checkSent(wholeJournal(llm), match, times);
    return { pass, message: () => message };
  },
});

export const test: TestAPI<LlmFixtures> = base.extend<LlmFixtures>({
  llmOptions: {},
  llm: [
    async ({ task, llmOptions }, use) => {
      const library = libraries.get(llmOptions) ?? loadSources(llmOptions.fixtures, new Place("llmOptions"));
      libraries.set(llmOptions, library);
      const scope = mock.begin({
        task,
        name: task.fullTestName,
        concurrent: task.concurrent ?? false,
        library: await library,
        // A recording belongs to a test by name alone: tests in two files may share a title.
 settings: { ...llmOptions, onlyNamed: true },
      });
      await use(scope.llm);
      const problems = scope.end(task.result?.state === "fail" || task.result?.state === "skip");
      if (task.result?.state !== "skip") failOn(problems);
    },
    // Also for a test that never names it: its app may still call the model.
    { auto: true },
  ],
});

export { test as it };
