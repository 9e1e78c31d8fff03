import { readFileSync } from "node:fs";
import * as v from "valibot";
import { isObject, tryParseJson } from "../support/json.js";
import type { CaseResult } from "./CaseResult.js";
import { ARTIFACTS_VERSION } from "./RunEvent.js";
import type { Summary } from "./Summary.js";

// Another process may be writing or pruning a run while we read it, so a missing or torn file is no error.

export function readBytes(file: string): Buffer | undefined {
  try {
    return readFileSync(file);
  } catch {
    return undefined;
  }
}

export function readArtifact<Value>(file: string, schema: v.GenericSchema<unknown, Value>): Value | undefined {
  const parsed = v.safeParse(schema, tryParseJson(readBytes(file)?.toString() ?? ""));
  return parsed.success ? parsed.output : undefined;
}

function ofOurVersion<Value>(key: string): v.GenericSchema<unknown, Value> {
  return v.custom<Value>((value) => isObject(value) && value.version === ARTIFACTS_VERSION && key in value);
}

export const summarySchema = ofOurVersion<Summary>("cases");
export const resultSchema = ofOurVersion<CaseResult>("traceId");
