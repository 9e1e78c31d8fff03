import { appendFileSync, existsSync, readFileSync, renameSync, rmSync, statSync, truncateSync } from "node:fs";
import { canonicalJson } from "../support/json.js";
import { writeAtomically, writing } from "../support/writeAtomically.js";
import { forgetDrift } from "./drift/notes.js";
import type { Entry } from "./Entry.js";
import { localPath, writeLocal } from "./localFolder.js";
import { MemoryRecorder } from "./MemoryRecorder.js";
import { formatEntry, formatRecording, readRecording } from "./recordingFile.js";

/** One attempt at a recording. Each entry is on disk when `save` returns. */
export class Recorder extends MemoryRecorder {
  /** Timing differs on every run, so an entry that is otherwise the same keeps its old one. */
  private readonly oldTimings = new Map<string, string | undefined>();
  /** Where the entries go. */
  private readonly target: string;
  private started = false;

  /**
   * A test's recording is `staged`: it takes the file's place only when the test has ended well. A server's goes straight
   * into the file, as no end may ever come, and the old one is set aside. Throws for an old file that does not parse.
   */
  constructor(
    file: string,
    private readonly name: string,
    readonly staged: boolean,
  ) {
    super(file);
    this.target = staged ? localPath(file, "partial") : file;
    if (!existsSync(file)) return;
    for (const entry of readRecording(file).entries) this.oldTimings.set(essence(entry), entry.response.timing);
  }

  /** After a failure the old file is the recording again. With none, a server keeps the part that it saved. */
  finish(failed: boolean): void {
    if (!this.started) return;
    this.started = false;
    const { file, target } = this;
    const previous = localPath(file, "previous");
    const good = !failed && this.gaps.length === 0;
    writing(file, () => {
      if (good && this.staged) {
        if (existsSync(file)) writeLocal(file, "replaced", readFileSync(file));
        renameSync(target, file);
        forgetDrift(file);
      } else if (good && existsSync(previous)) {
        renameSync(previous, localPath(file, "replaced"));
      } else if (!this.staged && existsSync(previous)) {
        renameSync(file, localPath(file, "partial"));
        renameSync(previous, file);
      }
      if (good) rmSync(previous, { force: true });
    });
  }

  protected override keep(entry: Entry): void {
    const key = this.oldTimings.size > 0 ? essence(entry) : "";
    const kept = this.oldTimings.has(key)
      ? { ...entry, response: { ...entry.response, timing: this.oldTimings.get(key) } }
      : entry;
    if (this.started) return this.append(formatEntry(kept));
    const { file } = this;
    const text = formatRecording({ name: this.name, entries: [kept] });
    if (this.staged) {
      writeLocal(file, "partial", text);
    } else {
      // One that is already there is from before an attempt that was killed, and is the last whole one.
      if (existsSync(file) && !existsSync(localPath(file, "previous")))
        writeLocal(file, "previous", readFileSync(file));
      writeAtomically(file, text);
      forgetDrift(file);
    }
    this.started = true;
  }

  private append(text: string): void {
    writing(this.file, () => {
      const { size } = statSync(this.target);
      try {
        appendFileSync(this.target, text);
      } catch (error) {
        // On a full disk, the next entry must not follow half of this one.
        truncateSync(this.target, size);
        throw error;
      }
    });
  }
}

function essence({ request, response }: Entry): string {
  return canonicalJson([request, response.status, response.body ?? response.bodyBase64]);
}
