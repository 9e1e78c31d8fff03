import type { Feature, Inventory } from "../../results/Inventory.js";
import { configKey, share, type Cell } from "./Cell.js";
import type { CiCommand } from "./ciCommands.js";
import { coveredBy, type ValueFlags } from "./coveredBy.js";

export interface Ci {
  commands: CiCommand[];
  valueFlags: ValueFlags;
}

export function ciCell(feature: Feature, inventory: Inventory, { commands, valueFlags }: Ci): Cell {
  const { group, script, playedOn, ci: named } = feature;
  if (group === undefined && !script && !named) return { status: "STUB", detail: "needs a fixture", files: [] };
  const runs = commands.flatMap((command) => {
    const isNamed = named ? ` ${command.words.join(" ")} `.includes(` ${named.replace(/["']/g, "").trim()} `) : false;
    const covered = isNamed ? playedOn : coveredBy(command, feature, inventory, valueFlags);
    return covered.length > 0 || (isNamed && group !== undefined) ? [{ ...command, covered }] : [];
  });
  const unprompted = runs.filter((run) => run.unprompted);
  const files = [...new Set((unprompted.length > 0 ? unprompted : runs).map(({ workflow }) => workflow))];

  if (runs.length === 0) return { status: "FAIL", detail: "never", files, gap: whyNever(feature) };
  if (unprompted.length === 0) {
    const gap = `It runs only when someone asks. Run it on pull_request, push or schedule in ${files.join(" or ")}, with no "if" in its way.`;
    return { status: "WARN", detail: "on demand", files, gap };
  }
  if (group !== undefined) return { status: "PASS", detail: "unprompted", files };
  const covered = unprompted.flatMap((run) => run.covered);
  return share(covered, inventory.integrations, files, 'Have "tableread test" play it there in a workflow.');
}

function whyNever(feature: Feature): string {
  const { group, playedOn, ci } = feature;
  if (group === undefined && playedOn.length === 0)
    return "No integration plays it, so CI cannot. Give it a smoke test.";
  if (ci) return `No workflow runs "${ci}". Add it as a step.`;
  return group === undefined
    ? `No workflow plays it. Add a step that runs "tableread test", or name the command that does in ${configKey(feature, "ci")}.`
    : `No command is known to run it. Name one in ${configKey(feature, "ci")}.`;
}
