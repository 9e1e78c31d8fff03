import { existsSync } from "node:fs";
import path from "node:path";
import { prettyJson } from "../../support/json.js";
import { shownPath } from "../../support/Place.js";
import { UserError } from "../../support/UserError.js";
import { writeAtomically } from "../../support/writeAtomically.js";
import type { Chain } from "./Captures.js";

export const DEFAULT_SAMPLES = "tests/raw_stream_samples";

/** Throws unless a new sample can have this id. */
export function sampleFolder(samples: string, id: string): string {
  if (!/^[\p{L}\p{N}][\p{L}\p{M}\p{N}._-]{0,99}$/u.test(id)) {
    throw new UserError(
      `${JSON.stringify(id)} cannot be a sample's id. Use up to 100 letters, digits, ".", "-" and "_".`,
    );
  }
  const folder = path.resolve(samples, id);
  if (existsSync(folder))
    throw new UserError(`The sample ${shownPath(folder)} already exists. Delete it, or choose another id.`);
  return folder;
}

/** A sample holds raw input alone: what a parser makes of it belongs to each run of `sim`. */
export function saveSample(samples: string, id: string, { key, rounds }: Chain): string {
  const folder = sampleFolder(samples, id);
  const meta = {
    version: 1,
    sample_id: id,
    dialect: rounds[0]?.dialect,
    source: "captured",
    captured_at: rounds[0]?.capturedAt,
    chain_key: key,
    rounds: rounds.map(({ id: capture_id, method, path: route, status, contentType, bytes, request }) => {
      return { capture_id, method, path: route, status, content_type: contentType, bytes: bytes.length, request };
    }),
  };
  writeAtomically(path.join(folder, "upstream.stream.sse"), Buffer.concat(rounds.map(({ bytes }) => bytes)));
  writeAtomically(path.join(folder, "meta.json"), prettyJson(meta));
  return folder;
}
