import { createRequire } from "node:module";
import { Command, Option } from "commander";
import { collect, numberFrom, providerFlags, seconds, wholeNumber } from "./arguments.js";

const { version }: { version: string } = createRequire(import.meta.url)("../../package.json");

const rate = numberFrom(0, 1);

function matching(): Option {
  return new Option("--matching <mode>", "whose rules choose among fixtures").choices(["tableread", "aimock"]);
}

/** The commands and their flags. Each command's code loads only when it runs. */
export function program(args: string[]): Command {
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

  const serve = tableread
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
    .optionsGroup("Recording:")
    .option("--recordings <dir>", "replay from this folder, with no network")
    .option("--record", "send what no fixture answers to its upstream, and save it (default folder: recordings)")
    .addOption(new Option("--proxy-only", "the same, without saving").conflicts(["record", "recordings"]))
    .option(
      "--provider-openai <url>",
      "an upstream; also anthropic, gemini, vertexai, bedrock, azure, openrouter, ollama, or any name",
    )
    .option("--mask <mask...>", "leave out of the comparison: uuid, timestamp, /pattern/ or a path", collect)
    .option("--recorded-timing", "replay as slowly as the provider answered")
    .option("--samples <dir>", "where captured streams are saved (default: tests/raw_stream_samples)")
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
    .action(async (options) => (await import("./commands/serve.js")).serve({ ...options, providers }));
  const providers = providerFlags(serve, args);

  tableread
    .command("lint")
    .description("find mistakes in fixtures, scripts and demos")
    .argument("[path...]", "files or folders, in load order (default: the config's, or ./fixtures and ./demos)")
    .addOption(matching())
    .option("--json", "print the findings as JSON")
    .action(async (paths, options) => (await import("./commands/lint.js")).lint(paths, options));

  tableread
    .command("drift")
    .description("list, by cause, how requests differed from their recordings in the last replay")
    .option("--recordings <dir>", "the folder of recordings", "recordings")
    .option("--accept", "update the recordings offline, and keep their answers")
    .option("--cause <n>", "which cause, where there are several", wholeNumber(1))
    .option("--json", "print the causes as JSON")
    .action(async (options) => (await import("./commands/drift.js")).drift(options));

  tableread
    .command("import")
    .description("turn vcrpy and Ruby VCR cassettes, and HAR files, into recordings")
    .argument("<file...>")
    .option("--recordings <dir>", "the folder of recordings", "recordings")
    .option("--json", "print what was imported as JSON")
    .action(async (files, options) => (await import("./commands/import.js")).importFiles(files, options));

  addSamples(tableread);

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

function addSamples(tableread: Command): void {
  const samples = tableread
    .command("samples")
    .description("capture, find and save raw upstream streams on a running server");
  const command = (name: string, description: string): Command =>
    samples
      .command(name)
      .description(description)
      .option("--url <url>", "the server", "http://127.0.0.1:4010")
      .option("--json", "print the answer as JSON");

  command("capture", "make one call to an upstream, and save its stream")
    .argument("<file>", "{ provider, path, headers, body }, or the body of a chat request")
    .option("--id <name>", "the sample's name")
    .action(async (file, options) => (await import("./commands/samples.js")).capture(file, options));
  command("query", "search the streams in memory")
    .argument("[text]")
    .option("--limit <n>", "how many chains to list", wholeNumber(1), 20)
    .action(async (text, options) => (await import("./commands/samples.js")).query(text, options));
  command("save", "save a stream from memory, with its continuations")
    .addOption(new Option("--query <text>", "the newest that has this text").conflicts(["chain", "capture"]))
    .addOption(new Option("--chain <key>", "by chain key").conflicts("capture"))
    .option("--capture <id>", "by capture id")
    .option("--id <name>", "the sample's name")
    .action(async (options) => (await import("./commands/samples.js")).save(options));
}
