import { spawnSync } from "node:child_process";
import { chmodSync, rmSync } from "node:fs";

// A deleted source file must not live on in the package.
rmSync("dist", { recursive: true, force: true });
const { status } = spawnSync("tsc", { stdio: "inherit", shell: true });
if (status !== 0) process.exit(1);
await import("./bundleStart.js");
chmodSync("dist/cli/main.js", 0o755);
await import("./writeSchemas.js");
