import assert from "node:assert/strict";
import { test } from "node:test";
import { upstreamModel } from "./store.js";

await test("a model is known only on the upstreams that have it", () => {
  const config = { models: { small: { openai: "gpt-5-mini" } } };
  assert.equal(upstreamModel(config, "small", "openai"), "gpt-5-mini");
  assert.equal(upstreamModel(config, "small", "anthropic"), undefined);
  assert.equal(upstreamModel(config, "constructor", "openai"), undefined);
});
