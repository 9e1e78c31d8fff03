import { existsSync } from "node:fs";
import { lintFiles } from "../../fixtures/lint/lintFiles.js";
import type { Matching } from "../../fixtures/resolve.js";
import { loadConfig } from "../../harness/config/Project.js";
import { configsIn, findConfig } from "../../harness/config/readConfig.js";
import { prettyJson } from "../../support/json.js";
import { UserError } from "../../support/UserError.js";
import { count, listOf } from "../../support/wording.js";

export interface LintFlags {
  matching?: Matching;
  json?: boolean;
}

export async function lint(paths: string[], flags: LintFlags): Promise<void> {
  const { sources, matching } = paths.length > 0 ? { sources: paths, matching: undefined } : await defaults();
  const report = await lintFiles(sources, flags.matching ?? matching ?? "tableread");
  const { files, fixtures, scripts, findings } = report;
  if (files === 0) {
    throw new UserError(
      `Nothing to lint: no JSON or YAML file in ${sources.length > 0 ? listOf(sources) : "./fixtures or ./demos"}. Name the files or folders.`,
    );
  }
  process.exitCode = findings.length > 0 ? 1 : 0;
  if (flags.json) return void process.stdout.write(prettyJson(report));
  for (const { file, line, rule, message } of findings)
    console.log(`${file}${line ? `:${line}` : ""}: ${message} [${rule}]`);
  const checked = `${count(files, "file")} (${count(fixtures, "fixture")}, ${count(scripts, "script")})`;
  console.log(
    findings.length > 0 ? `\n${count(findings.length, "problem")} in ${checked}` : `No problems in ${checked}`,
  );
}

/** What the config in this folder names, or else the usual folders. */
async function defaults(): Promise<{ sources: string[]; matching?: Matching }> {
  if (configsIn(".").length === 0) return { sources: ["fixtures", "demos"].filter((folder) => existsSync(folder)) };
  const { config, fixtureSources, demoSources } = await loadConfig(findConfig(undefined));
  return { sources: [...fixtureSources, ...demoSources], matching: config.matching };
}
