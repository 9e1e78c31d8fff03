import { existsSync } from "node:fs";
import path from "node:path";
import { guessApp, type AppGuess } from "../../harness/config/guessApp.js";
import { configsIn } from "../../harness/config/readConfig.js";
import { readDocument } from "../../support/documents/readDocument.js";
import { isObject, type JsonObject } from "../../support/json.js";
import { UserError } from "../../support/UserError.js";
import { writeAtomically } from "../../support/writeAtomically.js";

const CONFIG_FILE = "tableread.config.yaml";
const DEMO_FILE = path.join("demos", "agentic-chat.yaml");

const DEMO = `# The probe types the user's lines, and the mock plays the model's.
steps:
  - user: Hello
  - say: Hi! How can I help?
  # A turn with a tool that your app offers:
  # - user: Where is order 42?
  # - call: lookup_order
  #   args: { id: "42" }
  #   result: shipped # what the tool's result must contain
  # - say: Order 42 has shipped.
`;

function config(slug: string, { command, route, format }: AppGuess): string {
  return `demos: demos
representative: agentic-chat # what "tableread test --d5" runs
integrations:
  ${/^[a-z]/.test(slug) ? slug : JSON.stringify(slug)}:
    # It must listen on $PORT. It also gets each provider's base URL and a dummy key.
    command: ${command}
    # ready: /healthz # without it, the app is ready once its port is open
    # For each user line, this posts { "messages": [{ "role", "content" }] } to the path.
    # If your app keeps the history itself, add its fields to the driver:
    # body: { message: "\${TABLEREAD_LINE}", session_id: "\${TABLEREAD_CONVERSATION}" }
    driver: { kind: http, path: ${route}${format ? `, format: ${format}` : ""} }
`;
}

export async function init(): Promise<void> {
  const [existing] = configsIn(".");
  if (existing)
    throw new UserError(`${existing} already exists, so nothing was written. Edit it, or delete it to start again.`);
  const manifest = await readManifest();
  const guess = guessApp(manifest);
  const files = [[DEMO_FILE, DEMO] as const, [CONFIG_FILE, config(slugOf(manifest), guess)] as const];
  for (const [file, text] of files) {
    const kept = existsSync(file);
    if (!kept) writeAtomically(file, text);
    console.log(`${kept ? "Kept " : "Wrote"} ${file}`);
  }
  console.log(`\nNext, check two lines of ${CONFIG_FILE}:`);
  console.log(`  command   "${guess.command}" must start your app on $PORT`);
  console.log(`  driver    "${guess.route}" must be the route that takes the user's messages`);
  console.log("Then run: npx tableread test");
}

async function readManifest(): Promise<JsonObject> {
  const value = existsSync("package.json") ? (await readDocument("package.json")).value : undefined;
  return isObject(value) ? value : {};
}

function slugOf({ name }: JsonObject): string {
  const words =
    typeof name === "string"
      ? name
          .replace(/^@.*\//, "")
          .toLowerCase()
          .match(/[a-z0-9]+/g)
      : undefined;
  return words?.join("-").slice(0, 64) ?? "my-app";
}
