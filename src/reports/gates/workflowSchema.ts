import * as v from "valibot";
import { isObject } from "../../support/json.js";

// Only what we read is checked: GitHub adds keys all the time.
const text = v.pipe(v.union([v.string(), v.number(), v.boolean()]), v.transform(String));
const texts = v.pipe(
  v.union([text, v.array(text)]),
  v.transform((value) => [value].flat()),
);

type MapWith<Entries extends v.ObjectEntries> = v.GenericSchema<
  v.InferInput<v.ObjectSchema<Entries, undefined>>,
  v.InferOutput<v.ObjectSchema<Entries, undefined>>
>;

/** valibot takes a list for an object, which would read `pull_request: [closed]` as having no filter. */
function mapWith<const Entries extends v.ObjectEntries>(entries: Entries): MapWith<Entries> {
  const object = v.object(entries);
  return v.pipe(v.custom<v.InferInput<typeof object>>(isObject), object);
}

export const eventSchema = mapWith({
  types: v.nullish(texts),
  workflows: v.nullish(texts),
  branches: v.nullish(texts),
  "branches-ignore": v.nullish(texts),
  paths: v.nullish(texts),
  "paths-ignore": v.nullish(texts),
  tags: v.nullish(texts),
  "tags-ignore": v.nullish(texts),
});

export const scheduleSchema = v.array(mapWith({ cron: v.string(), timezone: v.optional(v.string()) }));

const defaults = v.nullish(mapWith({ run: v.nullish(mapWith({ "working-directory": v.nullish(text) })) }));

const jobSchema = mapWith({
  name: v.nullish(text),
  if: v.nullish(text),
  needs: v.nullish(texts, []),
  uses: v.nullish(text),
  "runs-on": v.optional(v.unknown()),
  strategy: v.nullish(v.union([v.string(), mapWith({ matrix: v.optional(v.unknown()) })])),
  defaults,
  steps: v.nullish(
    v.array(mapWith({ run: v.nullish(text), if: v.nullish(text), "working-directory": v.nullish(text) })),
    [],
  ),
});

export const workflowSchema = mapWith({
  name: v.nullish(text),
  on: v.pipe(
    v.union([v.string(), v.array(v.string()), v.record(v.string(), v.unknown())]),
    v.transform((on) => (isObject(on) ? on : Object.fromEntries([on].flat().map((event) => [event, null])))),
  ),
  defaults,
  jobs: v.record(v.string(), jobSchema),
});

export type WrittenJob = v.InferOutput<typeof jobSchema>;
