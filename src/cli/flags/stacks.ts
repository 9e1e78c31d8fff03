import type { Command } from "commander";
import { collect, configOption, jsonOption } from "../arguments.js";

export function addStackCommands(tableread: Command): void {
  tableread
    .command("up")
    .description("start the base stack, or a named one, and leave it running")
    .usage("[name] [options]")
    .argument("[name]", "a stack's name, or its slot (default: the base stack)")
    .option("--only <slug...>", "the integrations to start now (default: all)", collect)
    .addOption(configOption())
    .addOption(jsonOption("the addresses"))
    .action(async (name, options) => (await import("../commands/stacks.js")).up(name, options));

  tableread
    .command("down")
    .description("end the base stack, or a named one")
    .argument("[name]", "a stack's name, or its slot (default: the base stack)")
    .option("--all", "end every stack")
    .action(async (name, options) => (await import("../commands/stacks.js")).down(name, options));

  tableread
    .command("logs")
    .description("print the output of the base stack, or of a named one")
    .argument("[name]", "a stack's name, or its slot (default: the base stack)")
    .option("-f, --follow", "go on until the stack ends")
    .action(async (name, options) => (await import("../commands/stacks.js")).logs(name, options));

  tableread
    .command("slots")
    .description("show what holds each slot")
    .option("--free", "the free ones alone")
    .option("--brief", "one number a line: those in use, or with --free the free ones")
    .addOption(jsonOption("the slots").conflicts("brief"))
    .action(async (options) => (await import("../commands/slots.js")).slots(options));
}
