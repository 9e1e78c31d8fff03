// Finding and linking some 200 modules took longer than all the rest of a server's start. So the command line becomes
// one file and `serve` another, each with the parts that it uses of the libraries that it always needs.
import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import path from "node:path";
import { build } from "rolldown";

const INLINED = ["commander", "eventsource-parser", "fastest-levenshtein", "jsonc-parser", "lru-cache", "valibot"];

/** The command line knows it by its class, so there must be one copy. */
const USER_ERROR = path.resolve("dist/support/UserError.js");
const COMMANDS = path.resolve("dist/cli/commands");

function bundle(input) {
  return build({
    input,
    platform: "node",
    resolve: { mainFields: ["module", "main"] },
    external: (id, importer, resolved) =>
      resolved
        ? id === USER_ERROR || (importer !== undefined && path.dirname(id) === COMMANDS)
        : !id.startsWith(".") && !path.isAbsolute(id) && !INLINED.includes(id) && importer !== undefined,
    output: { dir: path.dirname(input), chunkFileNames: `${path.parse(input).name}.[name].js` },
  });
}

function licenceOf(library) {
  const folder = path.join("node_modules", library);
  const file = readdirSync(folder).find((name) => /^licen[cs]e/i.test(name));
  return `# ${library}\n\n${readFileSync(path.join(folder, file), "utf8")}`;
}

await bundle("dist/cli/main.js");
await bundle("dist/cli/commands/serve.js");
writeFileSync("dist/cli/THIRD_PARTY_LICENSES.md", INLINED.map(licenceOf).join("\n"));
