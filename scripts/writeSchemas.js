// JSON Schemas for editors, made from the schemas that the product itself checks files with.
import { mkdirSync, writeFileSync } from "node:fs";
import { toJsonSchema } from "@valibot/to-json-schema";
import { fixtureFileSchema } from "../build/fixtures/Library.js";
import { demoSchema, stepSchema } from "../build/fixtures/scripts/schema.js";
import { configSchema } from "../build/harness/config/schema.js";

/** What only code can give, such as a RegExp or a function, is nothing that a file may hold. */
function overrideSchema({ valibotSchema: { type, message } }) {
  if (type === "instance" || (type === "custom" && message === "a function")) return { not: {} };
  return type === "custom" && message === "a map or a list"
    ? { anyOf: [{ type: "object" }, { type: "array" }] }
    : undefined;
}

mkdirSync("schemas", { recursive: true });
for (const [name, schema] of Object.entries({ fixtures: fixtureFileSchema, demo: demoSchema, config: configSchema })) {
  const definitions = name === "config" ? undefined : { step: stepSchema };
  const json = toJsonSchema(schema, { errorMode: "ignore", definitions, overrideSchema });
  writeFileSync(`schemas/${name}.json`, `${JSON.stringify({ title: `tableread ${name}`, ...json }, null, 2)}\n`);
}
