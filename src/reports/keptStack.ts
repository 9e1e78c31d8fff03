import type { StackInfo } from "../results/RunEvent.js";
import { indent } from "../support/wording.js";
import { table } from "./table.js";

/** Where a stack that stays up can be reached, and how to end it. */
export function keptStack({ name, slot, addresses = {} }: StackInfo): string {
  const rows = Object.entries(addresses).map(([slug, parts]) => [
    slug,
    ...Object.entries(parts).map(([part, origin]) => `${part} ${origin}`),
  ]);
  const widest = Math.max(0, ...rows.map(({ length }) => length));
  const listing = indent(table(rows.map((row) => [...row, ...Array<string>(widest - row.length).fill("")])));
  return [
    `The stack "${name}" is up in slot ${slot}.`,
    listing,
    `End it with: tableread down${slot === 0 ? "" : ` ${name}`}`,
  ]
    .filter(Boolean)
    .join("\n");
}
