import { existsSync } from "node:fs";
import { lintFiles } from "../../fixtures/lint/lintFiles.js";
import type { Matching } from "../../fixtures/resolve.js";
import { loadConfig } from "../../harness/config/Project.js";
import { configsIn, findConfig } from "../../harness/config/readConfig.js";
import { shownPath } from "../../support/Place.js";
import { UserError } from "../../support/UserError.js";
import { count, listOf } from "../../support/wording.js";
import { Output } from "../Output.js";

export interface LintFlags {
  matching?: Matching;
  config?: string;
  json?: boolean;
}

export async function lint(paths: string[], flags: LintFlags): Promise<void> {
  const output = new Output(flags.json);
  const { sources, matching } = await chosen(paths, flags.config);
  const report = await lintFiles(sources, flags.matching ?? matching ?? "tableread");
  const { files, fixtures, scripts, findings } = report;
  if (files === 0) {
    throw new UserError(
      `Nothing to lint: no JSON or YAML file in ${sources.length > 0 ? listOf(sources.map(shownPath)) : "./fixtures or ./demos"}. Name the files or folders.`,
    );
  }
  const lines = findings.map(
    ({ file, line, rule, message }) => `${file}${line ? `:${line}` : ""}: ${message} [${rule}]\n`,
  );
  const checked = `${count(files, "file")} (${count(fixtures, "fixture")}, ${count(scripts, "script")})`;
  const verdict = findings.length > 0 ? `\n${count(findings.length, "problem")}` : "No problems";
  output.end(findings.length > 0 ? 1 : 0, report, `${lines.join("")}${verdict} in ${checked}\n`);
}

/** The paths that were named, or else the config's, or else the usual folders. */
async function chosen(paths: string[], named: string | undefined): Promise<{ sources: string[]; matching?: Matching }> {
  if (named === undefined && paths.length > 0) return { sources: paths };
  if (named === undefined && configsIn(".").length === 0)
    return { sources: ["fixtures", "demos"].filter((folder) => existsSync(folder)) };
  const { config, fixtureSources, demoSources } = await loadConfig(findConfig(named));
  return { sources: paths.length > 0 ? paths : [...fixtureSources, ...demoSources], matching: config.matching };
}
