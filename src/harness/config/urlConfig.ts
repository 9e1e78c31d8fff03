import { rmSync } from "node:fs";
import path from "node:path";
import { prettyJson } from "../../support/json.js";
import { scratchFolder } from "../../support/scratchFolder.js";
import { UserError } from "../../support/UserError.js";
import { writeAtomically } from "../../support/writeAtomically.js";

export interface UrlFlags {
  url?: string;
  model?: string;
  protocol?: string[];
  ability?: string[];
}

/** A config for one server that is already running, as a file so that workers can load it. It goes when we do. */
export function urlConfig({ url = "", model, protocol, ability = [] }: UrlFlags): string {
  const parsed = URL.canParse(url) ? new URL(url) : undefined;
  if (!parsed || !/^https?:$/.test(parsed.protocol) || parsed.password) {
    throw new UserError(
      "--url takes an http or https URL with no password, such as http://127.0.0.1:8080. A key goes in TABLEREAD_API_KEY.",
    );
  }
  const abilities = Object.fromEntries(
    ability.map((text) => text.split(/=(.*)/s)).map(([name, own]) => [name, own ?? true]),
  );
  const api = {
    protocols: protocol,
    model,
    abilities,
    key: process.env.TABLEREAD_API_KEY ? "${TABLEREAD_API_KEY}" : undefined,
  };
  const folder = scratchFolder("url");
  process.on("exit", () => rmSync(folder, { recursive: true, force: true }));
  const file = path.join(folder, "tableread.config.json");
  writeAtomically(file, prettyJson({ integrations: { server: { url, api } } }));
  return file;
}
