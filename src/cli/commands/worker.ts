import { loadProject } from "../../harness/config/Project.js";
import { findConfig } from "../../harness/config/readConfig.js";
import { connect } from "../../harness/queue/redis/connect.js";
import { RemoteWorker } from "../../harness/queue/redis/RemoteWorker.js";
import { painterFor } from "../../reports/paint.js";
import { resultLine } from "../../reports/progress.js";
import { exitAfterOutput } from "../exitAfterOutput.js";
import { interruption } from "../interruption.js";

export interface WorkerFlags {
  queue: string;
  config?: string;
}

export async function worker(flags: WorkerFlags): Promise<void> {
  // A broken checkout is refused now, and not at its first job.
  const { file } = await loadProject(findConfig(flags.config));
  const connection = await connect(flags.queue);
  const paint = painterFor(process.stdout);
  await new RemoteWorker(connection, file, {
    notice: (text) => console.log(text),
    event: (event) => {
      if (event.type === "case-finished") console.log(resultLine(event.result, paint));
    },
  }).work(interruption());
  exitAfterOutput(0);
}
