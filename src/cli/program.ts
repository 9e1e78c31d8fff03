import { createRequire } from "node:module";
import { Command, Option } from "commander";
import { collect, seconds, wholeNumber } from "./arguments.js";

const { version }: { version: string } = createRequire(import.meta.url)("../../package.json");

/** The commands and their flags. Each command's code loads only when it runs. */
export function program(): Command {
  const tableread = new Command("tableread")
    .description("Deterministic tests for LLM apps and agents")
    .version(version)
    .enablePositionalOptions()
    .showHelpAfterError("(add --help to see the options)")
    .exitOverride();

  tableread
    .command("init")
    .description("write a config and a first demo into this folder")
    .action(async () => (await import("./commands/init.js")).init());

  tableread
    .command("serve")
    .description("run the mock model server")
    .option("-f, --fixtures <path...>", "fixture files or folders, in order (default: ./fixtures)", collect)
    .option("-p, --port <port>", "0 takes a free one", wholeNumber(0, 65_535), 4010)
    .option("--host <host>", "the address to listen on", "127.0.0.1")
    .option("--seed <n>", "the source of ids and timestamps", wholeNumber(0), 0)
    .addOption(
      new Option("--log-level <level>", "what to print").choices(["silent", "warn", "info", "debug"]).default("info"),
    )
    .action(async (options) => (await import("./commands/serve.js")).serve(options));

  tableread
    .command("test")
    .description("start each app against the mock, and play the demos")
    .argument("[slug[:demo]...]", "integrations or single cells (default: all)")
    .addOption(new Option("--d5", "the representative demo alone").conflicts("d6"))
    .option("--d6", "every demo, then a verdict for each integration")
    .option("--direct", "run in this process, with no queue or workers")
    .option("--config <file>", "default: tableread.config.{ts,js,yaml,json}")
    .option("--out <dir>", "where each run's artifacts go", "artifacts/testsuite")
    .option("--timeout <seconds>", "for each request to the app", seconds, 120)
    .option("--workers <n>", "how many stacks run side by side", wholeNumber(1, 256), 4)
    .option("--no-preflight", "skip the config's preflight commands")
    .option("--json", "print the summary alone on standard output")
    .action(async (targets, options) => (await import("./commands/test.js")).test(targets, options));

  return tableread;
}
