import { appendFileSync, existsSync, readFileSync, rmSync, statSync, truncateSync } from "node:fs";
import { canonicalJson } from "../support/json.js";
import { writeAtomically, writing } from "../support/writeAtomically.js";
import { forgetDrift } from "./drift/notes.js";
import type { Entry } from "./Entry.js";
import { localPath, writeLocal } from "./localFolder.js";
import { MemoryRecorder } from "./MemoryRecorder.js";
import { formatEntry, formatRecording, readRecording } from "./recordingFile.js";

/** One attempt at a recording. Each entry is on disk when `save` returns; the old file is set aside until `finish`. */
export class Recorder extends MemoryRecorder {
  /** Timing differs on every run, so an entry that is otherwise the same keeps its old one. */
  private readonly oldTimings = new Map<string, string | undefined>();
  private old?: Buffer;
  private started = false;

  /** Throws for an old file that does not parse: it may be something of the user's. */
  constructor(
    file: string,
    private readonly name: string,
  ) {
    super(file);
    if (!existsSync(file)) return;
    for (const entry of readRecording(file).entries) this.oldTimings.set(essence(entry), entry.response.timing);
    this.old = readFileSync(file);
  }

  protected override keep(entry: Entry): void {
    const key = this.oldTimings.size > 0 ? essence(entry) : "";
    const kept = this.oldTimings.has(key)
      ? { ...entry, response: { ...entry.response, timing: this.oldTimings.get(key) } }
      : entry;
    if (this.started) {
      this.append(formatEntry(kept));
    } else {
      if (this.old) writeLocal(this.file, "previous", this.old);
      writeAtomically(this.file, formatRecording({ name: this.name, entries: [kept] }));
      forgetDrift(this.file);
      this.started = true;
    }
  }

  /** After a failure the old file comes back. With none, `keepPartial` says whether the part that was saved stays. */
  finish({ failed, keepPartial }: { failed: boolean; keepPartial: boolean }): void {
    if (!this.started) return;
    this.started = false;
    if ((failed || this.gaps.length > 0) && (this.old ?? !keepPartial)) {
      writeLocal(this.file, "failed", readFileSync(this.file));
      if (this.old) writeAtomically(this.file, this.old);
      else rmSync(this.file);
    }
    rmSync(localPath(this.file, "previous"), { force: true });
  }

  private append(text: string): void {
    writing(this.file, () => {
      const { size } = statSync(this.file);
      try {
        appendFileSync(this.file, text);
      } catch (error) {
        // On a full disk, the next entry must not follow half of this one.
        truncateSync(this.file, size);
        throw error;
      }
    });
  }
}

function essence({ request, response }: Entry): string {
  return canonicalJson([request, response.status, response.body ?? response.bodyBase64]);
}
