import { spawnSync } from "node:child_process";

export const INSTALL_OPENSSL = process.platform === "darwin" ? "brew install openssl" : "sudo apt-get install openssl";

export function findOpenssl() {
  return spawnSync("openssl", ["version"]).status === 0 ? "openssl" : undefined;
}
