import type { Command } from "commander";
import { configOption, wholeNumber } from "../arguments.js";

export function addDashboardCommand(tableread: Command): void {
  tableread
    .command("dashboard")
    .description("serve the integration-by-demo matrix on loopback, and keep it current")
    .option("--port <port>", "0 takes a free one", wholeNumber(0, 65_535), 0)
    .option("--schedule", "also run the config's cron entries, and call its webhook")
    .addOption(configOption())
    .option("--out <dir>", "where each run's artifacts go", "artifacts/testsuite")
    .action(async (options) => (await import("../commands/dashboard.js")).dashboard(options));
}
