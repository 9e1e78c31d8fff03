import { expect, test } from "vitest";
import { serve, tableread } from "../support/cli.js";
import { folder } from "../support/folder.js";
import { chat, send } from "../support/mock.js";

const saying = (content) => ({ fixtures: [{ match: { userMessage: "hello" }, response: { content } }] });

test("serves ./fixtures on loopback, logs each request, and ends on SIGTERM", async () => {
  const server = await serve([], { cwd: folder({ "fixtures/a.json": saying("Hi.") }) });
  expect(server.url).toMatch(/^http:\/\/127\.0\.0\.1:/);
  expect((await send(`${server.url}/health`)).json).toEqual({ status: "ok" });
  expect((await chat(server, "hello")).said).toBe("Hi.");
  await chat(server, "goodbye");
  server.child.kill();
  const { code, stdout, stderr } = await server.done;
  expect(code).toBe(0);
  expect(stdout).toContain('200 POST /v1/chat/completions say "Hi." (fixtures/a.json:3)');
  expect(stderr).toMatch(/404 No fixture matched.*"goodbye"/s);
});

test("sources load in the order of their flags", async () => {
  const server = await serve(["-f", "b.json", "-f", "a.json"], {
    cwd: folder({ "a.json": saying("a"), "b.json": saying("b") }),
  });
  expect((await chat(server, "hello")).said).toBe("b");
});

test("a missing default folder is no error, and a port in use is named", async () => {
  const { port } = new URL((await serve([], { cwd: folder() })).url);
  expect(await tableread(["serve", "-p", port], { cwd: folder() })).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("the port is in use"),
  });
});

test.each([
  [["serve", "-f", "nowhere"], /^nowhere: no such file or folder/],
  [["serve", "-p", "http"], /whole number from 0 to 65535/],
  [["srve"], /Did you mean serve/],
  [[], /Usage: tableread/],
])("%j exits 2 with no stack trace", async (args, message) => {
  const { code, stderr } = await tableread(args, { cwd: folder() });
  expect([code, stderr]).toEqual([2, expect.stringMatching(message)]);
  expect(stderr).not.toMatch(/^\s+at /m);
});
