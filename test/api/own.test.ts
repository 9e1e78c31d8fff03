import { expect, test } from "vitest";
import { folder } from "../support/folder.js";
import { runTests } from "../support/project.js";
import { upstream } from "../support/upstream.js";

const SCENARIOS = {
  throws: ['(await http.get("/")).json.token', /reading 'token'\) +\(own\.ts:1\).*mend that line/s],
  soft: ['check("first", false); check.equal("second", adminKey.length, 0)', /2 of 2 checks.*first.*second.*got 12/s],
  idle: ["", /checks something/],
  swapped: ['check(false, "it holds")', /takes the name first/],
  compares: ['check("status", 500, 200)', /use check\.equal/],
  promised: ['check("it holds", Promise.resolve(false))', /await it/],
  uncalled: ['check("it holds", () => false)', /call it/],
  unawaited: ['check("a", true); http.get("/").then(() => check("b", true))', /put await before/],
  stray: ['check("a", true); Promise.reject(new Error("lost"))', /lost +\(own\.ts:9\)/],
  hangs: ["await new Promise(() => {})", /neither ended nor sent a request/],
  form: [
    'await http.post("/form", new URLSearchParams({ a: "1 2" })); await http.put("/", Buffer.from("raw")); check("a", 1)',
    /^passed$/,
  ],
};

test("a user's scenario goes on after a failed check, and no slip in it passes or holds up the run", async () => {
  const server = await upstream((response) => response.end());
  const rows = Object.entries(SCENARIOS);
  const cwd = folder({
    "tableread.config.json": { integrations: { a: { url: server.url, api: { scenarios: "own.ts" } } } },
    "own.ts": rows
      .map(([name, [body]]) => `export const ${name} = async ({ http, check, adminKey }: any) => { ${body} };`)
      .join("\n"),
  });
  const names = rows.map(([name]) => `a:api.own.${name}`);
  const { cells } = await runTests(cwd, [...names, "--timeout", "3"], { TABLEREAD_ADMIN_KEY: "from-the-env" });
  expect(names.map((name) => cells[name].diagnosis?.message ?? cells[name].status)).toEqual(
    rows.map(([, [, message]]) => expect.stringMatching(message)),
  );
  expect(server.calls.filter(({ body }) => body).map(({ body }) => body)).toEqual(["a=1+2", "raw"]);
});
