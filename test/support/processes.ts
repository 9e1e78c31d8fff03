import { execFileSync } from "node:child_process";
import { existsSync, readFileSync } from "node:fs";
import path from "node:path";

/** The ids that processes of a test have written down. */
export function pidsIn(cwd, name = "pids") {
  const file = path.join(cwd, name);
  return existsSync(file) ? readFileSync(file, "utf8").trim().split("\n") : [];
}

export function stillRunning(pids) {
  const rows = execFileSync("ps", ["-A", "-o", "pid=,stat="], { encoding: "utf8" }).trim().split("\n");
  return rows
    .map((row) => row.trim().split(/\s+/))
    .filter(([pid, state]) => pids.includes(pid) && !state.startsWith("Z"));
}
