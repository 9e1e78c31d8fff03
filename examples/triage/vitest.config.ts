import { defineConfig } from "vitest/config";

const criteria = {
  C1: "A ticket is graded low or high",
  C2: "A person sees the severity, and the run waits",
  C3: "Nothing is filed without a yes",
  C4: "A recorded run replays, and a changed one does not",
  C5: "The workflow can be tested without the grader",
  C6: "The story holds on every framework",
};

export default defineConfig({
  test: {
    root: import.meta.dirname,
    reporters: ["default", ["tableread/vitest/criteria", { criteria }]],
    testTimeout: 60_000,
  },
});
