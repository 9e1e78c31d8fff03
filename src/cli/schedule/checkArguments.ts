import { Command } from "commander";
import type { ScheduleEntry } from "../../harness/config/loadSchedule.js";
import type { Project } from "../../harness/config/Project.js";
import { plan } from "../../harness/plan.js";
import { parseQueueUrl } from "../../harness/queue/redis/queueUrl.js";
import { messageOf } from "../../support/UserError.js";
import type { TestFlags } from "../commands/test.js";
import { addHarnessCommands } from "../flags/harness.js";

const REFUSED: Record<string, string> = {
  "--config": "Give it to the dashboard.",
  "--out": "Give it to the dashboard.",
  "--url": 'Make the server an integration with a "url".',
  "--admin-key": "Set TABLEREAD_ADMIN_KEY.",
};

/** Parses an entry as `tableread test` will, so that a mistake shows now and not when the entry comes due. */
export function checkArguments(project: Project, { args, place }: ScheduleEntry): void {
  const refused = args.map((arg) => arg.split("=")[0] ?? "").find((flag) => Object.hasOwn(REFUSED, flag));
  if (refused) throw place.at("args").error(`a scheduled run takes no ${refused}. ${REFUSED[refused]}`);
  const parser = new Command().exitOverride().configureOutput({ writeOut: () => undefined, writeErr: () => undefined });
  addHarnessCommands(parser);
  parser.commands
    .find((command) => command.name() === "test")
    ?.action((targets: string[], { d5, d6, api, live, queue }: TestFlags) => {
      if (queue !== undefined) parseQueueUrl(queue);
      plan(project, { targets, depth: d5 ? "d5" : d6 ? "d6" : undefined, api: live ?? api });
    });
  try {
    parser.parse(["test", ...args], { from: "user" });
  } catch (error) {
    throw place
      .at("args")
      .error(`${messageOf(error).replace(/^error: /, "")}\nMend args; "tableread test --help" lists what it takes.`);
  }
}
