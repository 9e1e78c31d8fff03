import * as v from "valibot";
import { closedObject, wholeNumber } from "../../support/documents/schema.js";
import type { JournalEntry } from "../JournalEntry.js";

export const holdSchema = closedObject({ after: v.optional(wholeNumber(0)) });

/** Keeps one answer waiting until a test lets it go. */
export interface Hold {
  /** Resolves when a request has come and its answer has stopped at the hold, or was refused. */
  readonly arrived: Promise<JournalEntry>;
  /** Resolves when that answer is over. `response.aborted` says whether the client hung up. */
  readonly ended: Promise<JournalEntry>;
  release(): void;
}

/** The mock's side of a hold. */
export class Gate implements Hold {
  arrive: (entry: JournalEntry) => void = () => undefined;
  end: (entry: JournalEntry) => void = () => undefined;
  release: () => void = () => undefined;
  readonly arrived = new Promise<JournalEntry>((resolve) => (this.arrive = resolve));
  readonly ended = new Promise<JournalEntry>((resolve) => (this.end = resolve));
  readonly released = new Promise<void>((resolve) => (this.release = resolve));

  /** `after` is how many pieces of a stream go out first. Without it, not even the headers do. */
  constructor(readonly after?: number) {}
}
