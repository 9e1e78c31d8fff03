import path from "node:path";
import { withValues } from "../gates/JobMatrix.js";
import { isPullRequest, USUAL_TYPES } from "../gates/starts.js";
import { callersOf, readWorkflows, type Trigger } from "../gates/Workflow.js";
import { followCommands, type ShellCommand } from "./followCommands.js";

export interface CiCommand extends ShellCommand {
  /** The workflow's file name. */
  workflow: string;
  /** It runs without anyone's asking. */
  unprompted: boolean;
}

const NEVER = /^(?:\$\{\{)?\s*false\s*(?:\}\})?$/;

/** Every shell command that the workflows in a folder run. */
export async function ciCommands(folder: string, root: string): Promise<CiCommand[]> {
  const workflows = await readWorkflows(folder);
  const commands: CiCommand[] = [];
  for (const workflow of workflows) {
    const triggers = [workflow, ...callersOf(workflow, workflows)].flatMap((each) => each.triggers);
    for (const job of workflow.jobs) {
      for (const { run, if: condition, "working-directory": stepFolder } of job.steps) {
        if (!run || [job.if, condition].some((text) => NEVER.test(text ?? ""))) continue;
        const unprompted = triggers.some(
          (each) => isUnprompted(each) && allows(job.if, each) && allows(condition, each),
        );
        const variants = job.matrix.combinations.map((combination) => {
          const script = withValues(run, combination);
          const cwd = path.resolve(root, withValues(stepFolder ?? job.folder, combination));
          return [`${cwd}\n${script}`, { script, cwd }] as const;
        });
        for (const { script, cwd } of new Map(variants).values()) {
          const found = await followCommands(script, cwd);
          commands.push(...found.map((each) => ({ ...each, unprompted, workflow: path.basename(workflow.file) })));
        }
      }
    }
  }
  return commands;
}

function isUnprompted(trigger: Trigger): boolean {
  if (isPullRequest(trigger)) return trigger.types?.some((type) => USUAL_TYPES.includes(type)) ?? true;
  if (trigger.event === "push") return trigger.branches !== undefined || trigger.tags === undefined;
  return ["schedule", "merge_group", "workflow_run"].includes(trigger.event);
}

/** Understands a condition that compares the event's name and does no more. Any other is taken to hold. */
function allows(condition: string | null | undefined, { event }: Trigger): boolean {
  const comparison = /^(?:\$\{\{)?\s*github\.event_name\s*([!=])=\s*'(\w+)'\s*(?:\}\})?$/.exec(condition ?? "");
  return !comparison || (comparison[2] === event) === (comparison[1] === "=");
}
