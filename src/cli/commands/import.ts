import { existsSync, readFileSync } from "node:fs";
import path from "node:path";
import { importCassette } from "../../mock/recording/importCassette.js";
import { formatRecording, recordingPath } from "../../recordings/recordingFile.js";
import { prettyJson } from "../../support/json.js";
import { shownPath } from "../../support/Place.js";
import { UserError } from "../../support/UserError.js";
import { count } from "../../support/wording.js";
import { writeAtomically } from "../../support/writeAtomically.js";

export interface ImportFlags {
  recordings: string;
  json?: boolean;
}

/** Each file becomes the recording of the scope with its name. All are read before any is written. */
export async function importFiles(sources: string[], { recordings, json }: ImportFlags): Promise<void> {
  const planned = new Map<
    string,
    { source: string; scope: string; text: string; calls: number; skipped: string[]; others: number }
  >();
  for (const source of sources) {
    const scope = path.parse(source).name;
    const file = recordingPath(recordings, scope);
    const { entries, skipped, others } = await importCassette(source);
    const text = formatRecording({ name: scope, entries });
    if (planned.has(file))
      throw new UserError(`${source} and ${planned.get(file)?.source} would both be the scope "${scope}". Rename one.`);
    if (existsSync(file) && readFileSync(file, "utf8") !== text) {
      throw new UserError(
        `${shownPath(file)} already exists, so ${source} was not imported. Delete it, or choose another folder with --recordings.`,
      );
    }
    planned.set(file, { source, scope, text, calls: entries.length, skipped, others });
  }

  const imported = [...planned].map(([file, { text, ...rest }]) => {
    if (rest.calls > 0) writeAtomically(file, text);
    return { ...rest, recording: rest.calls > 0 ? shownPath(file) : null };
  });
  process.exitCode = imported.some(({ calls }) => calls === 0) ? 1 : 0;
  if (json) return void process.stdout.write(prettyJson({ imported }));
  for (const { source, scope, recording, calls, skipped, others } of imported) {
    console.log(
      recording
        ? `${source}: ${count(calls, "call")} in ${recording}, for the scope "${scope}"`
        : `${source}: no model call to import`,
    );
    for (const line of skipped) console.log(`  left out ${line}`);
    if (others > 0) console.log(`  left out ${count(others, "request")} that went to no model route`);
  }
}
