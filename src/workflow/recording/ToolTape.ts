import { isDeepStrictEqual } from "node:util";
import { compare } from "../../recordings/compare.js";
import { differenceRows } from "../../recordings/describeDifference.js";
import type { Masks } from "../../recordings/masks.js";
import type { ToolEntry } from "../../recordings/ToolEntry.js";
import { isObject } from "../../support/json.js";
import type { Redactor } from "../../support/Redactor.js";
import { messageOf } from "../../support/UserError.js";
import { count, explained, type Detail } from "../../support/wording.js";
import type { ToolRequest } from "../Workflow.js";
import { insideRecordedTool } from "./insideTool.js";

const ASSERTED = ["tool", "workflow", "step", "args", "config"] as const;
const MAX_SHOWN = 3;

export class DriftError extends Error {
  override name = "DriftError";
}

/** A run's tool calls, being recorded or replayed. */
export interface ToolTape {
  replays: boolean;
  call: (request: ToolRequest, execute: () => unknown, reject: (error: Error) => never) => Promise<unknown>;
  unused(): string[];
}

export interface ToolRecorder extends ToolTape {
  /** Why the calls would not replay. */
  gaps(): string[];
}

interface TapeSetup {
  workflow: string;
  redactor: Redactor;
}

function asJson(value: unknown): unknown {
  const text: string | undefined = JSON.stringify(value);
  return text === undefined ? undefined : JSON.parse(text);
}

function entryFor({ name, step, args, config }: ToolRequest, { workflow, redactor }: TapeSetup): ToolEntry {
  return redactor.value({ tool: name, workflow, step, args: asJson(args), config: asJson(config) });
}

/** Adds to `entries` in the order in which calls start, which does not depend on which is quicker. */
export function recordTools(entries: ToolEntry[], setup: TapeSetup): ToolRecorder {
  const gaps: string[] = [];
  return {
    replays: false,
    gaps: () => gaps,
    unused: () => [],
    async call(request, execute) {
      if (insideRecordedTool.getStore()) return execute();
      const entry = entryFor(request, setup);
      entries.push(entry);
      entry.error = "The call had not finished when the recorded run ended.";
      let data: unknown;
      try {
        data = await insideRecordedTool.run(true, execute);
      } catch (error) {
        entry.error = setup.redactor.text(messageOf(error));
        throw error;
      }
      if (!isPlain(data)) {
        gaps.push(
          `The result of ${request.name} holds something that JSON cannot, such as a Date or a Map, so it would not replay the same. Return plain data, or fake this tool.`,
        );
        return data;
      }
      Object.assign(entry, { error: undefined, data: setup.redactor.value(asJson(data)) });
      return data;
    },
  };
}

function isPlain(value: unknown, depth = 0): boolean {
  if (depth > 200) return false;
  if (Array.isArray(value)) return value.every((item) => item !== undefined && isPlain(item, depth + 1));
  if (isObject(value))
    return (
      [Object.prototype, null].includes(Object.getPrototypeOf(value)) &&
      Object.values(value).every((item) => isPlain(item, depth + 1))
    );
  return typeof value !== "bigint" && isDeepStrictEqual(value === 0 ? 0 : value, asJson(value));
}

interface ReplaySetup extends TapeSetup {
  source: string;
  masks: Masks;
  /** Inline calls assert only what they spell out. */
  partial: boolean;
}

/** A call gets the next unused entry of its step, so steps that run side by side may finish in any order. */
export function replayTools(entries: readonly ToolEntry[], setup: ReplaySetup): ToolTape {
  const { source, masks, partial } = setup;
  const waiting = [...entries];
  const next = partial
    ? "mend the workflow, or the replay list"
    : "mend the workflow; if the change is meant, delete the file to record it again";

  return {
    replays: true,
    async call(request, _execute, reject) {
      const actual = entryFor(request, setup);
      const entry =
        waiting.find(({ step }) => step === actual.step || (partial && step === undefined)) ??
        waiting.find(({ tool }) => tool === actual.tool);
      if (!entry) {
        const rows: Detail[] = [
          ["recording", source],
          ["extra call", describe(actual)],
          ["next", next],
        ];
        return reject(new DriftError(explained(`Drift: the recording has no call left for ${actual.tool}`, rows)));
      }
      const view = (each: ToolEntry): unknown =>
        Object.fromEntries(
          ASSERTED.filter((key) => !partial || entry[key] !== undefined).map((key) => [key, each[key]]),
        );
      const { differences } = compare(setup.redactor.value(view(entry)), view(actual), masks);
      if (differences.length > 0) {
        const rows: Detail[] = [
          ["recording", `${source}, call ${entries.indexOf(entry) + 1}`],
          ...differences.slice(0, MAX_SHOWN).flatMap(differenceRows),
          ["next", next],
        ];
        return reject(new DriftError(explained(`Drift: the call to ${actual.tool} differs from its recording`, rows)));
      }
      waiting.splice(waiting.indexOf(entry), 1);
      if (entry.error !== undefined) throw new Error(entry.error);
      return structuredClone(entry.data);
    },
    unused() {
      const rows = waiting.slice(0, MAX_SHOWN).map((entry): Detail => ["unused", describe(entry)]);
      return rows.length === 0
        ? []
        : [
            explained(`Drift: ${source} has ${count(waiting.length, "tool call")} that the run did not make`, [
              ...rows,
              ["next", next],
            ]),
          ];
    },
  };
}

function describe({ tool, step, args }: ToolEntry): string {
  return `${tool}(${JSON.stringify(args)?.slice(0, 200) ?? ""})${step === undefined ? "" : ` in the step "${step}"`}`;
}
