import type { CellKey } from "../../results/history/History.js";
import { UserError } from "../../support/UserError.js";
import type { Project } from "../config/Project.js";
import { plan } from "../plan.js";

const MIN_CELLS = 3;

export interface ChosenCells {
  named: CellKey[];
  /** The named cells, the reference's and the others, each as SLUG:DEMO. */
  targets: string[];
  /** How many must really run. */
  required: number;
}

export function targetOf({ integration, demo }: CellKey): string {
  return `${integration}:${demo}`;
}

export function chooseCells(project: Project, claimed: string[]): ChosenCells {
  const vague = claimed.find((target) => !target.includes(":"));
  if (vague !== undefined)
    throw new UserError(`"${vague}" is not a cell. Name the one that you fixed: tableread verify ${vague}:DEMO`);
  const named = plan(project, { targets: claimed }).cells;
  const all = [...project.integrations.values()].flatMap(({ slug, driver, demos }) =>
    driver ? demos.map((demo) => ({ integration: slug, demo })) : [],
  );
  const sharesDemo = (cell: CellKey): boolean => named.some(({ demo }) => demo === cell.demo);
  const sharesApp = (cell: CellKey): boolean => named.some(({ integration }) => integration === cell.integration);

  const ofReference = all.filter(({ integration }) => integration === project.reference);
  // A reference that lists none of the demos must still show that it is green.
  const checks = ofReference.some(sharesDemo) ? ofReference.filter(sharesDemo) : ofReference.slice(0, 1);
  const targets = new Set([...named, ...checks].map(targetOf));
  // Nearest first: those are what a fix is most likely to break.
  for (const cell of [...all.filter(sharesApp), ...all.filter(sharesDemo), ...all])
    if (targets.size < MIN_CELLS) targets.add(targetOf(cell));
  return { named, targets: [...targets], required: Math.min(MIN_CELLS, all.length) };
}
