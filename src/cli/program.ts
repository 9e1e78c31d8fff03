import { createRequire } from "node:module";
import { Command, Option } from "commander";
import { collect, numberFrom, seconds, wholeNumber } from "./arguments.js";

const { version }: { version: string } = createRequire(import.meta.url)("../../package.json");

const rate = numberFrom(0, 1);

function matching(): Option {
  return new Option("--matching <mode>", "whose rules choose among fixtures").choices(["tableread", "aimock"]);
}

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
    .helpOption("--help")
    .option("-h, --host <host>", "the address to listen on", "127.0.0.1")
    .option("--seed <n>", "the source of ids and timestamps", wholeNumber(0), 0)
    .addOption(
      new Option("--log-level <level>", "what to print").choices(["silent", "warn", "info", "debug"]).default("info"),
    )
    .addOption(matching())
    .option("--unchecked", "send even replies that no model could send")
    .option("--allow-host <name...>", "a name besides loopback that may stand in Host and Origin", collect)
    .optionsGroup("Pacing and chaos:")
    .option("-c, --chunk-size <characters>", "of each streamed piece (default: 20)", wholeNumber(1))
    .option("-l, --latency <ms>", "before each frame", numberFrom(0, 3_600_000))
    .option("--replay-speed <n>", "divides every delay", numberFrom(0.001, 1e9))
    .option("--chaos-drop <rate>", "answer 500", rate)
    .option("--chaos-malformed <rate>", "answer 200 with broken JSON", rate)
    .option("--chaos-ratelimit <rate>", "answer 429", rate)
    .option("--chaos-disconnect <rate>", "break the connection", rate)
    .option("--chaos-latency <ms>", "before each answer", numberFrom(0, 30_000))
    .optionsGroup("Limits:")
    .option("--journal-bytes <n>", "the journal's budget (default: 128 MiB)", wholeNumber(1))
    .option("--journal-max <n>", "a limit on its entries too", wholeNumber(0))
    .option("--fixture-counts-max <n>", "how many idle scopes are kept (default: 10000)", wholeNumber(0))
    // aimock's switches for what is always on here.
    .addOption(new Option("-w, --watch").hideHelp())
    .addOption(new Option("--strict").hideHelp())
    .addOption(new Option("--validate-on-load").hideHelp())
    .addOption(new Option("--metrics").hideHelp())
    .action(async (options) => (await import("./commands/serve.js")).serve(options));

  tableread
    .command("lint")
    .description("find mistakes in fixtures, scripts and demos")
    .argument("[path...]", "files or folders, in load order (default: the config's, or ./fixtures and ./demos)")
    .addOption(matching())
    .option("--json", "print the findings as JSON")
    .action(async (paths, options) => (await import("./commands/lint.js")).lint(paths, options));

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
