import type { Command } from "commander";
import { collect, configOption, jsonOption } from "../arguments.js";

export function addWorkflowCommands(tableread: Command): void {
  tableread
    .command("run")
    .description("run a workflow of the config on its real tools and models")
    .usage("<workflow> [options]")
    .argument("<workflow>", "its name under the config's workflows")
    .option("--arg <name=value...>", "a field of its input", collect)
    .option("--answer <step=value...>", "the answer for a step; without one, a terminal asks", collect)
    .option("--trace", "store the run, for tableread runs")
    .addOption(configOption())
    .addOption(jsonOption("the trace"))
    .action(async (name, options) => (await import("../commands/run.js")).run(name, options));

  tableread
    .command("runs")
    .description("list stored runs, show one, or make a fixture of it")
    .argument("[run-id]", "the run to show (default: list them all)")
    .option("--record <file>", "write the run as a fixture for runWorkflow")
    .addOption(configOption())
    .addOption(jsonOption("the runs"))
    .action(async (id, options) => (await import("../commands/runs.js")).runs(id, options));
}
