import type { Emit } from "../../../results/RunEvent.js";
import { messageOf } from "../../../support/UserError.js";
import { checkBrowsers } from "../../config/checkIntegration.js";
import { loadProject, type Project } from "../../config/Project.js";
import { watchOriginals } from "../../copies.js";
import { CellDigests } from "../../history/CellDigests.js";
import { projectRedactor } from "../../projectRedactor.js";
import { ForkedWorker } from "../ForkedWorker.js";
import type { Ticket } from "./Ticket.js";

const COMPARED = ["config", "demo", "fixtures"] as const;

interface Loaded {
  project: Project;
  digests: CellDigests;
  /** Cells run in a child, so that one which blocks or crashes its process does not cost the worker its place. */
  child: ForkedWorker;
}

/** A worker's own copy of the project, as it is for one run. Its stack stays warm, and no other run meets it. */
export class Checkout {
  private readonly loading: Promise<Loaded>;
  private emit: Emit = () => undefined;

  constructor(
    readonly run: string,
    configFile: string,
    private readonly worker: string,
  ) {
    this.loading = loadProject(configFile).then((project) => ({
      project,
      digests: new CellDigests(project),
      child: new ForkedWorker(configFile, projectRedactor(project), (event) => this.emit(event)),
    }));
  }

  /** Why this checkout would not run the cell that the run means. */
  async objection({ job, expects }: Ticket): Promise<string | undefined> {
    try {
      const { project, digests } = await this.loading;
      const own = await digests.portable(job);
      const differing = COMPARED.filter((part) => own[part] !== expects[part]);
      if (differing.length > 0) return `Its copy of the ${differing.join(" and the ")} differs from this run's.`;
      checkBrowsers(project, [job]);
      return undefined;
    } catch (error) {
      return messageOf(error);
    }
  }

  /** Emits no result if the checkout is closed first. */
  async play({ job, expects }: Ticket, emit: Emit): Promise<void> {
    const { project, digests, child } = await this.loading;
    if ((await digests.portable(job)).code !== expects.code)
      emit({
        type: "run-note",
        message: `${this.worker} ran "${job.integration}" from files that differ from this checkout's. Update its checkout, or list the app's own files under "inputs".`,
      });
    const changedOriginals = watchOriginals([project.integrations.get(job.integration) ?? []].flat());
    this.emit = (event) => {
      if (event.type !== "case-finished") return emit(event);
      for (const message of changedOriginals()) emit({ type: "run-problem", message });
      finished = { ...event, result: { ...event.result, worker: event.result.worker && this.worker } };
    };
    let finished: Parameters<Emit>[0] | undefined;
    await child.run(job);
    this.emit = () => undefined;
    // The result goes last, as the run reads nothing about a cell after it.
    if (finished) emit(finished);
  }

  async close(): Promise<void> {
    await (await this.loading.catch(() => undefined))?.child.close();
  }
}
