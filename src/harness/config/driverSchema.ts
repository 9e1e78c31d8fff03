import * as v from "valibot";
import type { DriverFunction } from "../../probes/Driver.js";
import { closedObject, filledText } from "../../support/documents/schema.js";
import { isObject } from "../../support/json.js";

export const urlPath = v.pipe(v.string(), v.regex(/^\/(?![/\\])/, 'must be a path that starts with one "/".'));
export const scalar = v.pipe(v.union([v.string(), v.number(), v.boolean()]), v.transform(String));
const headerName = v.pipe(v.string(), v.regex(/^[\w!#$%&'*+.^`|~-]+$/, "is not a usable header name."));

const httpDriver = closedObject({
  kind: v.literal("http"),
  path: urlPath,
  headers: v.optional(v.record(headerName, scalar)),
  format: v.optional(v.picklist(["content", "ai-sdk"])),
  reply: v.optional(filledText),
  body: v.optional(v.record(v.string(), v.unknown())),
});

const selector = v.optional(filledText);

const browserDriver = closedObject({
  kind: v.literal("browser"),
  path: v.optional(urlPath, "/"),
  headers: v.optional(v.record(headerName, scalar)),
  selectors: v.optional(closedObject({ input: selector, send: selector, messages: selector, busy: selector })),
  executable: v.optional(filledText),
  body: v.optional(v.never("the page writes its own requests, so the browser driver has no body. Remove it.")),
});

export const driverSchema = v.union([
  // Chosen by kind, so that a mistake is reported for one driver alone.
  v.lazy((value) =>
    isObject(value) && value.kind === "browser"
      ? browserDriver
      : value === undefined
        ? v.union([httpDriver, browserDriver])
        : httpDriver,
  ),
  v.custom<DriverFunction>((value) => typeof value === "function", "a function"),
]);
