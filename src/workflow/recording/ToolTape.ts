import type { ToolEntry } from "../../recordings/ToolEntry.js";
import type { Redactor } from "../../support/Redactor.js";
import type { ToolRequest } from "../Workflow.js";
import { asJson } from "./asJson.js";
import { withoutCredentials } from "./credentials.js";

export class DriftError extends Error {
  override name = "DriftError";
}

/** A run's tool calls, being recorded or replayed. */
export interface ToolTape {
  replays: boolean;
  call: (request: ToolRequest, execute: () => unknown, reject: (error: Error) => never) => Promise<unknown>;
  unused(): string[];
}

export interface TapeSetup {
  workflow: string;
  redactor: Redactor;
}

export function entryFor({ name, step, args, config }: ToolRequest, { workflow, redactor }: TapeSetup): ToolEntry {
  return redactor.value({ tool: name, workflow, step, args: asJson(args), config: withoutCredentials(asJson(config)) });
}
