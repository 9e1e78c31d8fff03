import { expect, test } from "vitest";
import { compileScript } from "../../src/fixtures/scripts/compileScript.js";
import { firstUnplayed } from "../../src/fixtures/scripts/takenPath.js";
import { Place } from "../../src/support/Place.js";

const agent = { agent: { steps: [{ user: "Find facts" }, { say: "Cats purr." }] } };

test.each([
  [[{ user: "Hi" }, agent], /after that tool's call/],
  [[{ call: "research" }, { agent: { steps: [{ say: "Yes" }] } }], /known by its first line/],
  [[{ call: "research" }, { agent: { steps: [...agent.agent.steps, { click: "OK" }] } }], /takes no part/],
  [[{ say: "Hi", via: "suggestion" }], /beside "user"/],
  [[{ fill: { text: "a" } }], /either "label" or "selector"/],
])("a misplaced step is refused (%#)", (steps, message) => {
  expect(() => compileScript({ name: "demo", steps }, new Place("demo"))).toThrow(message);
});

test("a script is played through only once its sub-agent is", () => {
  const steps = [{ user: "Cats?" }, { call: "research" }, agent, { say: "They purr." }];
  const { paths, modelSteps } = compileScript({ name: "demo", steps }, new Place("demo"));
  expect(firstUnplayed(paths, new Set(paths[0])).place.toString()).toBe("demo steps[2].agent.steps[1]");
  expect(firstUnplayed(paths, new Set(modelSteps))).toBeUndefined();
});
