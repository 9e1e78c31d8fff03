import { expect } from "vitest";
import { start } from "./cli.js";

/** Starts `tableread dashboard` on a free port, and waits until it listens. */
export async function dashboard(cwd, args = [], env = {}) {
  const run = start(["dashboard", ...args], { cwd, env });
  await expect.poll(() => run.output.stdout + run.output.stderr).toMatch(/listening on/);
  const url = /listening on (\S+)/.exec(run.output.stdout)[1];
  return Object.assign(run, { url, text: async (address = "/") => (await fetch(url + address)).text() });
}
