// Makes docs/cli.md from the commands' own help. To write it, after a build: node scripts/cliReference.js
import { writeFileSync } from "node:fs";
import { program } from "../build/cli/program.js";

const INTRO = `# Commands

The exit status is 0 when all passed, 1 when something failed, 2 for a wrong call or file, and 3 for a parked \`run\`. A
run that checked nothing is never 0. \`--json\` prints one JSON document alone on standard output. Each section below is
the command's \`--help\`.
`;

function sections(command, name) {
  if (command.commands.length > 0) return command.commands.flatMap((each) => sections(each, `${name} ${each.name()}`));
  const help = command.configureHelp({ helpWidth: 110 }).helpInformation();
  return `## ${name}\n\n\`\`\`text\n${help
    .replace(/^ +(?:-h, )?--help .*\n/m, "")
    .replace(/\nOptions:\n$/, "")
    .trim()}\n\`\`\`\n`;
}

export function cliReference() {
  return [INTRO, ...sections(program([]), "tableread")].join("\n");
}

if (process.argv[1] === import.meta.filename) writeFileSync("docs/cli.md", cliReference());
