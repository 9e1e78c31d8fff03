// Bundles a few files of dist in place, each with the parts that it uses of some libraries.
import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import path from "node:path";
import { build } from "rolldown";

/** We use some kilobytes of each, and their packages would add 3 MB to every install. */
const FOR_SIZE = ["diff", "fflate", "jsonrepair", "lru-cache", "marked"];

/** Finding and linking some 200 modules takes longer than all the rest of a server's start. */
const FOR_START = ["commander", "eventsource-parser", "fastest-levenshtein", "jsonc-parser", "valibot"];

const INLINED = [...FOR_SIZE, ...FOR_START];
const BUNDLED = "dist/support/bundled";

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

for (const file of readdirSync(BUNDLED)) if (file.endsWith(".js")) await bundle(path.join(BUNDLED, file));
await bundle("dist/cli/main.js");
await bundle("dist/cli/commands/serve.js");
writeFileSync("dist/THIRD_PARTY_LICENSES.md", INLINED.map(licenceOf).join("\n"));
