import { existsSync } from "node:fs";
import path from "node:path";
import { fileURLToPath } from "node:url";
import { modeFor, type Tape } from "../../mock/recording/Tapes.js";
import { forgetDrift } from "../../recordings/drift/notes.js";
import type { Recording } from "../../recordings/Entry.js";
import { Masks, maskText } from "../../recordings/masks.js";
import { MemoryRecorder } from "../../recordings/MemoryRecorder.js";
import { Player } from "../../recordings/Player.js";
import { readRecording, writeRecording } from "../../recordings/recordingFile.js";
import type { ToolEntry } from "../../recordings/ToolEntry.js";
import { shownPath } from "../../support/Place.js";
import { Redactor, secretsIn } from "../../support/Redactor.js";
import { UserError } from "../../support/UserError.js";
import type { RunOptions } from "../RunOptions.js";
import { recordTools, replayTools, type ToolTape } from "./ToolTape.js";

/** What a run records to, or replays from. */
export interface RunFixture {
  tools: ToolTape;
  model?: Tape;
  /** How the recorded run ended. One that parks earlier need not use every entry. */
  recordedStatus?: Recording["status"];
  save(status: "completed" | "parked"): void;
}

function redactorNow(): Redactor {
  return new Redactor(secretsIn(process.env, 16));
}

export function openFixture(
  workflow: string,
  { fixture, record, masks: written = [], fakes = [] }: RunOptions,
): RunFixture | undefined {
  if (fixture === undefined) return undefined;
  const setup = { workflow, redactor: redactorNow(), masks: new Masks(written.map(maskText)) };
  if (typeof fixture !== "string" && !(fixture instanceof URL)) {
    if (!Array.isArray(fixture.calls))
      throw new UserError('"fixture" takes a file\'s path, or replay([...]). Model fixtures go in "fixtures".');
    return {
      tools: replayTools(fixture.calls, { ...setup, source: "the replay list", partial: true }),
      save: () => undefined,
    };
  }

  const file = typeof fixture === "string" ? path.resolve(fixture) : fileURLToPath(fixture);
  if (modeFor(file, record) === "record") {
    // It throws for a file that is no recording, which must not be overwritten.
    if (existsSync(file)) readRecording(file);
    return liveFixture(workflow, file, (recording) => {
      writeRecording(file, recording);
      forgetDrift(file);
    });
  }
  const { name, tools = [], status } = readRecording(file);
  if (name !== workflow)
    throw new UserError(
      `Drift: ${shownPath(file)} was recorded from the workflow "${name}", but this is "${workflow}". Give each its own file.`,
    );
  const unfaked = tools.filter(({ tool }) => !fakes.some((fake) => fake.name === tool));
  return {
    tools: replayTools(unfaked, { ...setup, source: shownPath(file), partial: false }),
    model: { player: new Player(file, setup.masks, setup.redactor) },
    recordedStatus: status,
    save: () => undefined,
  };
}

/** Lets tool and model calls through, and hands over what they made once the run has ended well. */
export function liveFixture(workflow: string, file: string, save: (recording: Recording) => void): RunFixture {
  const tools: ToolEntry[] = [];
  const recorder = new MemoryRecorder(file);
  return {
    tools: recordTools(tools, { workflow, redactor: redactorNow() }),
    model: { recorder },
    save: (status) => save({ name: workflow, status, tools, entries: recorder.entries }),
  };
}
