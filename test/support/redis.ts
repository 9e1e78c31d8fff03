import { cpSync } from "node:fs";
import { expect, onTestFinished } from "vitest";
import { start } from "./cli.js";
import { folder } from "./folder.js";
import { findRedis, redisServer } from "./redisServer.js";

export const hasRedis = findRedis() !== undefined;

// Not through the console, whose output vitest may hold back for a file in which nothing ran.
if (!hasRedis)
  process.stderr.write("Skipping the queue tests: there is no Redis. Run: node scripts/ensurePrograms.js\n");

export async function startRedis(settings) {
  const server = await redisServer(folder(), settings);
  onTestFinished(server.kill);
  return server;
}

/** Starts a worker in a copy of the project, as another machine would have, and waits until it listens. */
export async function startWorker(url, source, env = {}) {
  const cwd = folder();
  cpSync(source, cwd, { recursive: true });
  const run = start(["worker", "--queue", url], { cwd, env });
  await expect.poll(() => run.output.stdout + run.output.stderr).toMatch(/waiting for jobs/);
  return { ...run, cwd, name: run.output.stdout.split(" ")[0] };
}
