import { EventEmitter } from "node:events";
import { Cron } from "croner";
import type { ScheduleRow } from "../../results/Board.js";
import { Redactor } from "../../support/Redactor.js";
import { messageOf } from "../../support/UserError.js";
import type { ScheduleEntry } from "../config/loadSchedule.js";
import { parseQueueUrl, shownQueue } from "../queue/redis/queueUrl.js";

/** Runs `tableread test` to its end or until the signal, and says how it went. */
export type RunTests = (args: string[], cancel: AbortSignal) => Promise<string>;

interface Job extends Pick<ScheduleRow, "command" | "activity" | "outcome"> {
  entry: ScheduleEntry;
  timer: Cron;
}

/** One run at a time. An entry that comes due during another's run waits its turn; during its own, it is passed over. */
export class Scheduler extends EventEmitter<{ change: []; line: [string] }> {
  private readonly jobs: Job[];
  private readonly cancel = new AbortController();
  private turns: Promise<void> = Promise.resolve();

  constructor(
    entries: ScheduleEntry[],
    private readonly runTests: RunTests,
  ) {
    super();
    this.jobs = entries.map((entry) => {
      const job: Job = {
        entry,
        command: new Redactor().text(["test", ...entry.args.map(withoutCredentials)].join(" ")),
        timer: new Cron(entry.cron, { timezone: entry.timezone }, () => this.enqueue(job)),
      };
      return job;
    });
  }

  get rows(): ScheduleRow[] {
    return this.jobs.map(({ entry, timer, ...shown }) => ({
      ...shown,
      cron: [entry.cron, entry.timezone].join(" ").trim(),
      next: timer.nextRun()?.toISOString(),
    }));
  }

  async close(): Promise<void> {
    for (const { timer } of this.jobs) timer.stop();
    this.cancel.abort();
    await this.turns;
  }

  private enqueue(job: Job): void {
    if (job.activity) return;
    this.mark(job, "waiting");
    this.turns = this.turns.then(() => this.run(job));
  }

  private async run(job: Job): Promise<void> {
    if (this.cancel.signal.aborted) return;
    this.mark(job, "running");
    this.emit("line", `${job.command}: started`);
    job.outcome = await this.runTests(job.entry.args, this.cancel.signal).catch(
      (error: unknown) => `Could not start: ${messageOf(error)}`,
    );
    this.emit("line", `${job.command}: ${job.outcome}`);
    this.mark(job, undefined);
  }

  private mark(job: Job, activity: Job["activity"]): void {
    job.activity = activity;
    this.emit("change");
  }
}

function withoutCredentials(arg: string, index: number, args: string[]): string {
  const flag = "--queue=";
  if (arg.startsWith(flag)) return flag + shownQueue(parseQueueUrl(arg.slice(flag.length)));
  return args[index - 1] === "--queue" ? shownQueue(parseQueueUrl(arg)) : arg;
}
