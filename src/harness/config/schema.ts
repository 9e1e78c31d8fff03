import * as v from "valibot";
import type { DriverFunction } from "../../probes/Driver.js";
import { closedObject, filledText, numberBetween, wholeNumber } from "../../support/documents/schema.js";

const urlPath = v.pipe(v.string(), v.regex(/^\/(?![/\\])/, 'must be a path that starts with one "/".'));
const scalar = v.pipe(v.union([v.string(), v.number(), v.boolean()]), v.transform(String));
const variableName = v.pipe(v.string(), v.regex(/^[A-Za-z_][\w.-]*$/, "is not a usable variable name."));
const headerName = v.pipe(v.string(), v.regex(/^[\w!#$%&'*+.^`|~-]+$/, "is not a usable header name."));

const httpDriver = closedObject({
  kind: v.literal("http"),
  path: urlPath,
  headers: v.optional(v.record(headerName, scalar)),
  format: v.optional(v.picklist(["content", "ai-sdk"])),
  reply: v.optional(filledText),
  body: v.optional(v.record(v.string(), v.unknown())),
});

const integrationSchema = closedObject({
  cwd: v.optional(filledText, "."),
  build: v.optional(filledText),
  command: filledText,
  ready: v.optional(urlPath),
  readyTimeout: v.optional(numberBetween(0.001, 3600)),
  settle: v.optional(numberBetween(0, 60)),
  env: v.optional(v.record(variableName, scalar), {}),
  driver: v.optional(
    v.union([httpDriver, v.custom<DriverFunction>((value) => typeof value === "function", "a function")]),
  ),
  demos: v.optional(v.array(filledText)),
});

const slug = v.pipe(
  v.string(),
  v.regex(
    /^[\p{L}\p{N}][\p{L}\p{M}\p{N}_-]{0,63}$/u,
    'is not a usable slug. Use up to 64 letters, digits, "-" and "_".',
  ),
);

export const configSchema = closedObject({
  $schema: v.optional(v.string()),
  fixtures: v.optional(v.union([filledText, v.array(filledText)])),
  demos: v.optional(filledText),
  representative: v.optional(filledText),
  reference: v.optional(filledText),
  preflight: v.optional(v.array(filledText), []),
  matching: v.optional(v.picklist(["tableread", "aimock"])),
  seed: v.optional(wholeNumber(0)),
  integrations: v.optional(v.record(slug, integrationSchema), {}),
  /** For `tableread run`: a module's path, with `#export` unless it is the default; or the workflow itself. */
  workflows: v.optional(v.record(filledText, v.unknown()), {}),
});

/** What `tableread.config.*` holds. */
export type Config = v.InferInput<typeof configSchema>;

export type WrittenConfig = v.InferOutput<typeof configSchema>;
export type WrittenIntegration = v.InferOutput<typeof integrationSchema>;
