import { checksNamed, isUnreadable, type Check } from "./Check.js";
import type { RequiredCheck, Rule } from "./Protection.js";
import { headPush, isPullRequest, pathVerdict, starts, USUAL_TYPES, verdictOf, type PullRequest } from "./starts.js";
import type { Trigger, Workflow } from "./Workflow.js";

export interface Finding {
  code: string;
  message: string;
}

const COMMENT_EVENTS = ["issue_comment", "commit_comment", "discussion_comment", "pull_request_review_comment"];

/** Whether its checks can land on a pull request at all. */
export function canGate({ triggers }: Workflow): boolean {
  return triggers.some((trigger) => isPullRequest(trigger) || ["push", "merge_group"].includes(trigger.event));
}

/** The triggers that put a workflow's checks on some pull requests to this base. */
export function reportingTriggers({ triggers }: Workflow, base: string): Trigger[] {
  const push = headPush(triggers);
  return triggers.filter((each) => each === push || (isPullRequest(each) && verdictOf(each, { base }).runs !== false));
}

export function overallFindings(workflows: Workflow[], rules: Rule[] | undefined, base: string): Finding[] {
  const findings: Finding[] = [];
  const note = (code: string, message: string): number => findings.push({ code, message });
  if (!rules)
    note("required-unknown", "Whether a check blocks a merge is unknown: workflows do not say. Give --ruleset FILE.");
  else if (!rules.some(({ kind }) => kind === "check" || kind === "workflow"))
    note("no-gate", `No check blocks a merge into ${base}: none is required. Add one to an active ruleset.`);
  if (workflows.every((workflow) => reportingTriggers(workflow, base).length === 0))
    note("nothing-runs", `No workflow runs on a pull request to ${base}. Add a pull_request trigger to one.`);
  for (const rule of rules ?? []) if (rule.kind === "ignored") note("ruleset-ignored", rule.why);
  for (const workflow of workflows) {
    const events = workflow.triggers.map(({ event }) => event);
    const late = events.filter((event) => event === "workflow_run" || COMMENT_EVENTS.includes(event)).join(" or ");
    if (!late) continue;
    const subject = canGate(workflow)
      ? `A run of ${workflow.file} on ${late}`
      : `${workflow.file} runs on ${late}, and`;
    note("gates-nothing", `${subject} gates nothing: its result does not count as a check of the pull request.`);
  }
  return findings;
}

/** The ways in which a required check blocks every merge, or none. */
export function checkFindings(
  { name, app }: RequiredCheck,
  all: Check[],
  pullRequest: PullRequest & { mergeQueue: boolean },
): Finding[] {
  const finding = (code: string, rest: string): Finding => ({ code, message: `The required check "${name}" ${rest}` });
  if (app) return [finding("other-app", `comes from another app (id ${app}), not from a workflow.`)];
  const named = checksNamed(name, all);
  if (named.length === 0) {
    const near = all.filter((check) => check.name.startsWith(`${name} `) || check.workflow.name === name);
    const hint = near.length > 0 ? ` Did you mean ${near.map((check) => `"${check.name}"`).join(", ")}?` : "";
    const effect = "Unless another app reports it, every pull request waits for it. Rename the check or the job.";
    return [finding("never-reported", `comes from no workflow here. ${effect}${hint}`)];
  }
  if (named.every(isUnreadable))
    return [finding("name-unknown", `may come from ${placesOf(named)}, whose name only a run knows.`)];

  const { base, changed, mergeQueue } = pullRequest;
  const checks = named.filter(({ workflow }) => reportingTriggers(workflow, base).length > 0);
  if (checks.length === 0) {
    const reasons = new Set(named.map(({ workflow }) => starts(workflow, { base }).reason));
    const cause = `comes from ${placesOf(named)}, but ${[...reasons].join(", and ")}`;
    return [finding("never-reported", `${cause}. Every pull request waits for it. Run it on pull_request to ${base}.`)];
  }

  const findings: Finding[] = [];
  const triggers = checks.flatMap(({ workflow }) => reportingTriggers(workflow, base));
  const gaps = triggers.map(gapOf);
  if (!gaps.includes(undefined)) {
    const isStuck = triggers.every((trigger) => pathVerdict(trigger, changed).runs === false);
    const effect = isStuck
      ? "This pull request is filtered out, so it waits for the check and cannot merge."
      : "A pull request that is left out waits for the check and cannot merge.";
    const cause = `can be filtered out: ${[...new Set(gaps)].join("; ")}`;
    findings.push(finding("can-be-filtered", `${cause}. ${effect} Run the workflow on every pull request.`));
  }
  if (mergeQueue && !named.some(({ workflow }) => workflow.triggers.some(({ event }) => event === "merge_group")))
    findings.push(finding("no-merge-group", `never reports in the merge queue. Add merge_group to its triggers.`));
  const skips = new Set(checks.flatMap(skipOf));
  for (const skip of skips) findings.push(finding("can-be-skipped", skip));
  return findings;
}

/** Which pull requests a trigger misses. */
function gapOf({ event, paths, types }: Trigger): string | undefined {
  if (paths) return `${paths.place.toString()} has a "${paths.key}" filter`;
  if (event === "push") return "it runs on push, which a pull request from a fork does not fire";
  const missed = USUAL_TYPES.find((type) => types && !types.includes(type));
  return missed && `the types of ${event} lack "${missed}"`;
}

function skipOf({ jobs }: Check): string[] {
  return jobs.flatMap((job) => {
    const condition = job.if?.replace(/^\$\{\{|\}\}$/g, "").trim();
    if (condition !== undefined && /^(?:always\(\)|!\s*cancelled\(\))$/.test(condition)) return [];
    // A skipped job is never expanded, so the checks of its matrix or its reusable workflow do not appear.
    const vanishes = Boolean(job.uses) || Object.keys(job.matrix.axes).length > 0;
    const effect = vanishes ? "then never reports under this name" : "GitHub counts a skipped job as passed";
    const where = `(${job.place.toString()}), and ${effect}.`;
    if (condition !== undefined && condition !== "true")
      return [`is skipped unless "${condition}" holds ${where} Check that this is meant.`];
    if (vanishes || job.needs.length === 0) return [];
    const remedy = 'Require those jobs too, or use "if: always()" and test their results.';
    return [`is skipped when ${job.needs.join(" or ")} fails ${where} ${remedy}`];
  });
}

function placesOf(checks: Check[]): string {
  return [...new Set(checks.map(({ jobs }) => jobs[0].place.toString()))].join(" and ");
}
