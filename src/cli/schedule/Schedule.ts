import path from "node:path";
import type { LiveBoard } from "../../harness/board/LiveBoard.js";
import { loadConfig, type Project } from "../../harness/config/Project.js";
import { ColourChanges } from "../../harness/schedule/ColourChanges.js";
import { lockSchedule } from "../../harness/schedule/lockSchedule.js";
import { Scheduler } from "../../harness/schedule/Scheduler.js";
import { Webhook } from "../../harness/schedule/Webhook.js";
import type { ScheduleRow } from "../../results/Board.js";
import { checkArguments } from "./checkArguments.js";
import { runScheduled } from "./runScheduled.js";

/** What `--schedule` adds to a dashboard: the runs, and the webhook's calls. */
export class Schedule {
  /** Why the webhook's latest call failed. */
  problem?: string;
  private scheduler?: Scheduler;
  private sending: Promise<void> = Promise.resolve();
  private readonly cancel = new AbortController();

  private constructor(
    private readonly project: Project,
    private readonly webhook: Webhook | undefined,
    private readonly unlock: () => Promise<void>,
  ) {}

  /** Finds every mistake, and starts nothing. */
  static async prepare(project: Project): Promise<Schedule> {
    const { place } = await loadConfig(project.file);
    if (project.schedule.length === 0)
      throw place
        .at("schedule")
        .error('--schedule has nothing to run. Add schedule: [{ cron: "10 * * * *", args: [--d5] }].');
    for (const entry of project.schedule) checkArguments(project, entry);
    const webhook = project.webhook === undefined ? undefined : new Webhook(project.webhook, place.at("webhook"));
    return new Schedule(project, webhook, await lockSchedule(project));
  }

  get rows(): ScheduleRow[] {
    return this.scheduler?.rows ?? [];
  }

  start(live: LiveBoard, out: string, onChange: () => void): void {
    const { project, webhook } = this;
    this.scheduler = new Scheduler(project.schedule, (args, cancel) =>
      runScheduled(["--config", project.file, "--out", path.resolve(out), ...args], cancel),
    );
    this.scheduler.on("change", onChange).on("line", (line) => console.log(`${new Date().toISOString()} ${line}`));
    if (!webhook) return;
    const colours = new ColourChanges();
    live.on("change", () => {
      const changes = colours.take(live.board);
      if (changes.length === 0) return;
      this.sending = this.sending.then(async () => {
        this.problem = await webhook.send(live.board.name, changes, this.cancel.signal);
        if (this.problem) console.error(this.problem);
        onChange();
      });
    });
  }

  async close(): Promise<void> {
    this.cancel.abort();
    await this.scheduler?.close();
    await this.sending;
    await this.unlock();
  }
}
