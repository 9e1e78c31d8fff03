import * as v from "valibot";
import type { DriverFunction } from "../../probes/Driver.js";
import { closedObject, filledText } from "../../support/documents/schema.js";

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

export const driverSchema = v.union([
  httpDriver,
  v.custom<DriverFunction>((value) => typeof value === "function", "a function"),
]);
