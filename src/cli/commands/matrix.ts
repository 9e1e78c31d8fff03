import { existsSync } from "node:fs";
import path from "node:path";
import { findConfig } from "../../harness/config/readConfig.js";
import { takeInventory } from "../../harness/inventory/takeInventory.js";
import { findWorkflowsFolder } from "../../reports/gates/Workflow.js";
import { ciCommands, type CiCommand } from "../../reports/matrix/ciCommands.js";
import type { ValueFlags } from "../../reports/matrix/coveredBy.js";
import { computeMatrix, type Matrix } from "../../reports/matrix/Matrix.js";
import { staleLines } from "../../reports/matrix/staleLines.js";
import { matrixMarkdown, matrixText } from "../../reports/matrix/views.js";
import { painterFor } from "../../reports/paint.js";
import { prettyJson } from "../../support/json.js";
import { readText } from "../../support/readText.js";
import { indent } from "../../support/wording.js";
import { writeAtomically } from "../../support/writeAtomically.js";
import { Output } from "../Output.js";

export interface MatrixFlags {
  config?: string;
  workflows?: string;
  markdown?: boolean;
  json?: boolean;
  write?: string;
  check?: string;
}

export async function matrix(flags: MatrixFlags, valueFlags: ValueFlags): Promise<void> {
  const output = new Output(flags.json);
  const config = findConfig(flags.config);
  const inventory = await takeInventory(config);
  const result = computeMatrix(inventory, { commands: await commandsInCi(flags.workflows, config), valueFlags });

  const { screen } = output;
  let problem: string | undefined;
  if (flags.write !== undefined) {
    writeAtomically(flags.write, copyFor(flags.write, result));
    screen.write(`Wrote ${flags.write}.\n`);
  } else if (flags.check !== undefined) {
    problem = await whyStale(flags.check, result);
    const again = [
      "tableread matrix",
      flags.config && `--config ${flags.config}`,
      flags.workflows && `--workflows ${flags.workflows}`,
      `--write ${flags.check}`,
    ];
    if (problem) console.error(`${problem}\nRun "${again.filter(Boolean).join(" ")}", and commit the file.`);
    else screen.write(`${flags.check} is up to date.\n`);
  } else if (!flags.json)
    screen.write(flags.markdown ? matrixMarkdown(result) : matrixText(result, painterFor(screen)));
  output.end(problem ? 1 : 0, result);
}

async function commandsInCi(named: string | undefined, config: string): Promise<CiCommand[]> {
  const folder = named ?? findWorkflowsFolder(path.dirname(config));
  if (folder === undefined) return [];
  const isInPlace = path.basename(path.resolve(folder, "..")) === ".github";
  return ciCommands(folder, isInPlace ? path.resolve(folder, "../..") : process.cwd());
}

function copyFor(file: string, result: Matrix): string {
  return /\.json$/i.test(file) ? prettyJson(result) : matrixMarkdown(result);
}

async function whyStale(file: string, result: Matrix): Promise<string | undefined> {
  if (!existsSync(file)) return `${file} does not exist.`;
  const lines = staleLines(await readText(file), copyFor(file, result));
  return lines.length > 0 ? `${file} is out of date:\n${indent(lines.join("\n"))}` : undefined;
}
