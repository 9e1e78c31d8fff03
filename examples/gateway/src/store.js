import { readFileSync, writeFileSync } from "node:fs";

/** The gateway's config. The admin API writes its changes back to the file. */
export function openStore(file) {
  const config = JSON.parse(readFileSync(file, "utf8"));
  return { config, save: () => writeFileSync(file, JSON.stringify(config, null, 2)) };
}

/** The upstream's name for one of our models, if that upstream has it. */
export function upstreamModel({ models }, name, provider) {
  return Object.hasOwn(models, name) ? models[name][provider] : undefined;
}
