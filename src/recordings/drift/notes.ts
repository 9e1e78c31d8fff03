import { createHash } from "node:crypto";
import { existsSync, readFileSync, rmSync } from "node:fs";
import * as v from "valibot";
import { prettyJson, tryParseJson } from "../../support/json.js";
import { requestSchema, type Entry } from "../Entry.js";
import { localPath, writeLocal } from "../localFolder.js";
import type { Masks } from "../masks.js";

export const NOTES_ENDING = "drift.json";

const notesSchema = v.object({
  version: v.literal(1),
  /** Of the recording that the notes are about. */
  digest: v.string(),
  masks: v.array(v.string()),
  /** Entries that replayed as they are. */
  matched: v.array(v.number()),
  /** `entry` is null for a call that the recording has no entry left for. */
  drifts: v.array(v.object({ entry: v.nullable(v.number()), request: requestSchema })),
});

export type Notes = v.InferOutput<typeof notesSchema>;

const MAX_EXTRA_CALLS = 20;

function digestOf(recording: string): string {
  return createHash("sha256").update(readFileSync(recording)).digest("hex");
}

export function forgetDrift(recording: string): void {
  rmSync(localPath(recording, NOTES_ENDING), { force: true });
}

export function writeNotes(recording: string, notes: Omit<Notes, "version" | "digest">): void {
  if (notes.drifts.length === 0) forgetDrift(recording);
  else writeLocal(recording, NOTES_ENDING, prettyJson({ ...notes, version: 1, digest: digestOf(recording) }));
}

/** Undefined when the recording has changed since: the next replay will note afresh whatever still drifts. */
export function readNotes(recording: string): Notes | undefined {
  const parsed = v.safeParse(notesSchema, tryParseJson(readFileSync(localPath(recording, NOTES_ENDING), "utf8")));
  return parsed.success && existsSync(recording) && parsed.output.digest === digestOf(recording)
    ? parsed.output
    : undefined;
}

/** What one replay finds, kept up to date on disk for `tableread drift`. It replaces what earlier replays found. */
export class DriftNotes {
  private readonly notes: Omit<Notes, "version" | "digest">;
  private onDisk = true;

  constructor(
    private readonly recording: string,
    masks: Masks,
  ) {
    this.notes = { masks: masks.written, matched: [], drifts: [] };
  }

  matched(entry: number): void {
    this.notes.matched.push(entry);
    // What seemed a change to this entry was a call of its own.
    for (const drift of this.notes.drifts) if (drift.entry === entry) drift.entry = null;
    if (this.onDisk) this.write();
  }

  drifted(entry: number | undefined, request: Entry["request"]): void {
    const others = this.notes.drifts.filter((drift) => drift.entry !== entry);
    if (entry === undefined && others.filter((drift) => drift.entry === null).length >= MAX_EXTRA_CALLS) return;
    this.notes.drifts = [...others, { entry: entry ?? null, request }];
    this.write();
  }

  private write(): void {
    this.onDisk = this.notes.drifts.length > 0;
    try {
      writeNotes(this.recording, this.notes);
    } catch {
      // In a read-only checkout the drift still fails the test, which is what counts.
    }
  }
}
