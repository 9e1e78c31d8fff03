import { setTimeout as sleep } from "node:timers/promises";
import type { Project } from "../../config/Project.js";
import { CellDigests } from "../../history/CellDigests.js";
import type { OpenQueue, Queue } from "../Queue.js";
import { Board, QUEUE_NAME } from "./Board.js";
import { connect } from "./connect.js";
import { RemoteRun } from "./RemoteRun.js";
import type { Ticket } from "./Ticket.js";

/** Redis may be gone, and everything that a run leaves there expires or is dropped by a worker. */
const TIDY_MS = 2000;

/** A queue whose workers are `tableread worker` commands, on any machine. */
export async function redisQueue(project: Project, url: string, patienceMs: number): Promise<OpenQueue> {
  const { redis, bullmq, shown } = await connect(url);
  const queue = new bullmq.Queue<Ticket>(QUEUE_NAME, { connection: redis });
  // A run learns of errors from its own commands.
  queue.on("error", () => undefined);
  const remote = { queue, board: new Board(redis), shown, patienceMs };

  const run: Queue = async (jobs, emit, cancel) => {
    const digests = new CellDigests(project);
    const orders = await Promise.all(jobs.map(async (job) => ({ job, expects: await digests.portable(job) })));
    const remoteRun = new RemoteRun(remote, orders, emit);
    await remoteRun.play(cancel);
    await Promise.race([remoteRun.tidy().catch(() => undefined), sleep(TIDY_MS, undefined, { ref: false })]);
  };
  return { run, close: async () => redis.disconnect() };
}
