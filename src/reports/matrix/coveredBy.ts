import path from "node:path";
import { parseArgs } from "node:util";
import type { Feature, Inventory } from "../../results/Inventory.js";
import type { ShellCommand } from "./followCommands.js";

const PROGRAM = /(?:^|\/)tableread(?:@[^/]*)?$|(?:^|\/)dist\/cli\/main\.js$/;

/** The flags of `tableread test` that take a value, by name. */
export type ValueFlags = string[];

/** The integrations on which a command plays a demo: none, unless it is `tableread test` with this config. */
export function coveredBy(command: ShellCommand, demo: Feature, inventory: Inventory, flags: ValueFlags): string[] {
  const { words, cwd } = command;
  const at = words.findIndex((word, index) => PROGRAM.test(word) && words[index + 1] === "test");
  if (at < 0) return [];
  // The name after --isolate is optional, so a flag may follow it at once.
  const args = words
    .slice(at + 2)
    .filter((word, index, all) => word !== "--isolate" || !all[index + 1]?.startsWith("-"));
  const options = Object.fromEntries(flags.map((name) => [name, { type: "string" } as const]));
  const { values, positionals } = parseArgs({ args, options, strict: false });

  const isOurs =
    typeof values.config === "string"
      ? path.resolve(cwd, values.config) === inventory.config
      : cwd === path.dirname(inventory.config) && path.basename(inventory.config).startsWith("tableread.config.");
  const apiAlone = values.url ?? values.live ?? (values.api && !values.d5 && !values.d6);
  if (!isOurs || apiAlone) return [];

  const inDepth = !values.d5 || demo.name === inventory.representative;
  // A script's "$@" stands for no target as often as for any.
  const targets = positionals.filter((word) => word !== "$@");
  return demo.playedOn.filter(
    (slug) => targets.includes(`${slug}:${demo.name}`) || (inDepth && (targets.length === 0 || targets.includes(slug))),
  );
}
