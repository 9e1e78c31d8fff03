import { randomBytes } from "node:crypto";
import type { Cell } from "../results/CaseResult.js";
import { shownPath } from "../support/Place.js";
import { suggest } from "../support/suggest.js";
import { UserError } from "../support/UserError.js";
import { listOf } from "../support/wording.js";
import type { Integration, Project } from "./config/Project.js";

export interface Selection {
  /** Each is SLUG or SLUG:DEMO. None means every integration. */
  targets: string[];
  depth?: "d5" | "d6";
}

export interface PlannedCell extends Cell {
  /** Why it cannot run. */
  skip?: string;
}

export interface Plan {
  cells: PlannedCell[];
  declared: Record<string, string[]>;
}

/** The producer's first half: which cells a call asks for. */
export function plan(project: Project, { targets, depth }: Selection): Plan {
  const cells = new Map<string, PlannedCell>();
  const declared: Record<string, string[]> = {};
  for (const target of targets.length > 0 ? targets : project.integrations.keys()) {
    const { integration, demo: named } = parseTarget(project, target);
    if (named === undefined && integration.demos.length === 0) {
      if (targets.length === 0) continue;
      throw integration.driver ? nothingToRun(project) : integration.place.error(whyNot(integration, "") ?? "");
    }
    const demos = named === undefined ? (depth === "d5" ? [representative(project)] : integration.demos) : [named];
    if (named === undefined && depth !== "d5") declared[integration.slug] = integration.demos;
    for (const demo of demos) {
      const skip = whyNot(integration, demo);
      // What was asked for by name must not pass unrun.
      if (skip && depth === "d5" && targets.length > 0) throw integration.place.error(skip);
      const id = `${integration.slug}.${demo}`;
      const traceId = `tr-${randomBytes(6).toString("hex")}`;
      cells.set(id, { id, integration: integration.slug, demo, traceId, skip });
    }
  }
  if (cells.size === 0) throw nothingToRun(project);
  return { cells: [...cells.values()], declared };
}

function parseTarget(project: Project, target: string): { integration: Integration; demo?: string } {
  const [, slug = "", demo] = /^([^:]*)(?::(.*))?$/s.exec(target) ?? [];
  const integration = project.integrations.get(slug);
  if (!integration) {
    const choices = suggest(slug, [...project.integrations.keys()], "integrations");
    throw new UserError(`Unknown integration "${slug}" in ${shownPath(project.file)}. ${choices}`);
  }
  if (demo === undefined) return { integration };
  if (!project.demos.has(demo)) {
    throw new UserError(
      `Unknown demo "${demo}" in ${shownPath(project.demosFolder)}. ${suggest(demo, [...project.demos.keys()], "demos")}`,
    );
  }
  const reason = whyNot(integration, demo);
  if (reason) throw integration.place.error(reason);
  return { integration, demo };
}

function whyNot({ slug, driver, demos }: Integration, demo: string): string | undefined {
  if (!driver)
    return `"${slug}" has no driver to play demos with. Add one, such as driver: { kind: http, path: /chat }.`;
  return demos.includes(demo) ? undefined : `"${slug}" does not list the demo "${demo}". Its demos: ${listOf(demos)}.`;
}

function representative({ representative: named, demos, file }: Project): string {
  const [only, second] = demos.keys();
  const demo = named ?? (second === undefined ? only : undefined);
  if (demo !== undefined) return demo;
  throw new UserError(
    `${shownPath(file)}: --d5 needs a "representative" demo. Set it to one of: ${listOf(demos.keys())}.`,
  );
}

function nothingToRun({ demos, demosFolder, file }: Project): UserError {
  return new UserError(
    demos.size === 0
      ? `Nothing to run: ${shownPath(demosFolder)} holds no demo. Add one there; "tableread init" writes an example.`
      : `Nothing to run: no chosen integration in ${shownPath(file)} has a driver and a demo. Add driver: { kind: http, path: /chat }.`,
  );
}
