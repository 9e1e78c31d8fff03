// Finds Chromium for the browser tests, or installs it where that needs no password. Run it after a build.
import { spawnSync } from "node:child_process";
import { findChromium, INSTALL_CHROMIUM } from "../dist/probes/browser/findChromium.js";

const works = ([program, ...args], stdio = "ignore") => spawnSync(program, args, { stdio }).status === 0;

function install() {
  const asRoot = process.getuid?.() === 0 ? [] : ["sudo", "-n"];
  const apt = [...asRoot, "env", "DEBIAN_FRONTEND=noninteractive", "apt-get"];
  if (!works([...apt, "--version"])) return;
  console.log("There is no Chromium on PATH. Installing it with apt-get.");
  // One broken source fails the update, and the package may be there all the same.
  works([...apt, "update"], "inherit");
  works([...apt, "install", "--yes", "--no-install-recommends", "chromium"], "inherit");
}

const chosen = process.env.TABLEREAD_CHROMIUM;
if (!chosen && !findChromium()) install();
const found = findChromium();
if (found) {
  console.log(`The browser tests use ${found}.`);
} else if (chosen) {
  console.error(`TABLEREAD_CHROMIUM is "${chosen}", which is no program. Mend it, or unset it.`);
  process.exitCode = 1;
} else {
  console.error(
    `There is no Chromium, so the browser tests will be skipped. Set TABLEREAD_CHROMIUM, or run: ${INSTALL_CHROMIUM}`,
  );
}
