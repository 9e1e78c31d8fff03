import * as v from "valibot";
import { closedObject } from "../support/documents/schema.js";

/** One tool call of a workflow run: what was asked, and either its data or its error's message. */
export const toolEntrySchema = closedObject({
  tool: v.string(),
  workflow: v.optional(v.string()),
  step: v.optional(v.string()),
  args: v.optional(v.unknown()),
  config: v.optional(v.unknown()),
  data: v.optional(v.unknown()),
  error: v.optional(v.string()),
  /** Such as `name`, `code` and `status`. */
  errorFields: v.optional(v.record(v.string(), v.unknown())),
});

export type ToolEntry = v.InferOutput<typeof toolEntrySchema>;
