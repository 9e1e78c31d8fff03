import { readdirSync, readFileSync } from "node:fs";
import path from "node:path";
import { strFromU8, unzipSync } from "fflate";
import { expect, test } from "vitest";
import { hasChromium } from "../support/chromium.js";
import { app, project, runTests } from "../support/project.js";

const command = `node ${JSON.stringify(path.join(import.meta.dirname, "leakyApp.js"))}`;
const leaky = (word) =>
  app(
    { SHOP_SECRET: `${word} & ${word}`, SESSION: word.repeat(3) },
    { command, demos: ["look"], driver: { kind: "browser" } },
  );

test.skipIf(!hasChromium)("a failed page's secrets are in none of its files, and not in its pixels", async () => {
  const files = { "demos/look.yaml": "steps: [{ see: Nothing }, { user: Hello }, { say: Hi }]" };
  const { dir } = await runTests(project({ a: leaky("walrus"), b: leaky("iguana") }, { files }), ["--workers", "1"]);
  const read = (slug, name) => readFileSync(path.join(dir, "cases", `${slug}.look`, name));
  const trace = unzipSync(read("a", "trace.zip"));
  const texts = [
    ...readdirSync(path.join(dir, "cases/a.look")).map((name) => [name, read("a", name).toString()]),
    ...Object.entries(trace).map(([name, bytes]) => [name, strFromU8(bytes)]),
  ];
  const secrets = new RegExp(["walrus", btoa("short"), btoa("query")].join("|").replaceAll("=", ""));
  expect(texts.filter(([, text]) => secrets.test(text)).map(([name]) => name)).toEqual([]);

  // Pages that differ in their secrets alone look the same.
  expect(read("a", "screenshot.png").equals(read("b", "screenshot.png"))).toBe(true);

  const eventsOf = (name) =>
    strFromU8(trace[name])
      .trim()
      .split("\n")
      .map((line) => JSON.parse(line));
  expect(JSON.stringify(eventsOf("trace.trace"))).toContain('["H1",{},"Settings"]');
  const style = eventsOf("trace.network").find(({ snapshot }) => snapshot.request.url.endsWith("/style.css"));
  expect(strFromU8(trace[style.snapshot.response.content["_file"]])).toBe(
    "h1 { color: rgb(1, 2, 3) } /* [REDACTED] */",
  );
});
