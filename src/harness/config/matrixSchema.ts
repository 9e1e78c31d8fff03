import * as v from "valibot";
import { closedObject, filledText } from "../../support/documents/schema.js";

const glob = v.pipe(
  filledText,
  v.regex(
    /^(?:[^{]|\{(?:demo|feature|integration)\}|\{[^{}]*,)*$/,
    "has an unknown placeholder. Use {demo}, {feature} or {integration}.",
  ),
);

const globs = v.optional(v.union([glob, v.array(glob), v.literal(false)]));

const columns = {
  manual: globs,
  unit: globs,
  smoke: globs,
  interaction: globs,
  specs: globs,
  fixtures: globs,
  ci: v.optional(v.union([filledText, v.literal(false)])),
};

const groupSchema = closedObject({
  features: v.pipe(v.array(filledText), v.nonEmpty("must name at least one.")),
  ...columns,
});

/** For `tableread matrix`. */
export const matrixSchema = closedObject({
  ...columns,
  planned: v.optional(v.array(filledText), []),
  groups: v.optional(v.record(filledText, groupSchema), {}),
});
