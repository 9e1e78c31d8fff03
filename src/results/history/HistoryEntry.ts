import * as v from "valibot";

export const HISTORY_VERSION = 1;

const digestsSchema = v.object({ lines: v.string(), fixtures: v.string(), config: v.string(), code: v.string() });

export const entrySchema = v.object({
  version: v.literal(HISTORY_VERSION),
  runId: v.string(),
  /** The run's artifacts, relative to the project. They may have been cleaned up since. */
  folder: v.string(),
  time: v.string(),
  colour: v.picklist(["green", "red"]),
  diagnosis: v.nullable(v.string()),
  queued: v.boolean(),
  timeoutMs: v.number(),
  digests: digestsSchema,
});

/** What a cell's result depends on. */
export type Digests = v.InferOutput<typeof digestsSchema>;

/** One result of one cell. */
export type HistoryEntry = v.InferOutput<typeof entrySchema>;

const INPUTS = ["lines", "fixtures", "config", "code"] as const;

export function changedInputs(before: Digests, after: Digests): (keyof Digests)[] {
  return INPUTS.filter((input) => before[input] !== after[input]);
}
