import { EventEmitter, once } from "node:events";
import { EMPTY_LIBRARY, joinLibraries, type Library } from "../fixtures/Library.js";
import { Redactor, secretsIn } from "../support/Redactor.js";
import { Journal } from "./Journal.js";
import type { Visit } from "./JournalEntry.js";
import { DEFAULT_SCOPE } from "./Scope.js";
import { Scopes } from "./Scopes.js";

export interface MockSettings {
  /** The source of every id and timestamp. Default 0. */
  seed?: number;
}

interface MockEvents {
  /** A request's answer has ended, well or not. */
  finished: [Visit];
}

/** Everything that a running mock knows. It has no socket: `listen` gives it one. */
export class MockState extends EventEmitter<MockEvents> {
  readonly redactor = new Redactor(secretsIn(process.env, 16));
  readonly journal = new Journal(this.redactor);
  readonly scopes = new Scopes();
  readonly open = new Set<Visit>();
  /** The fixtures and scripts that every scope sees. */
  shared: Library;
  /** While set, every request belongs to this scope, whatever it says. For apps that can pass none on. */
  forcedScope?: string;
  private visits = 0;

  constructor(
    library: Library,
    readonly settings: MockSettings = {},
  ) {
    super();
    this.shared = library;
  }

  scopeName(named: string | undefined): string {
    return this.forcedScope ?? named ?? DEFAULT_SCOPE;
  }

  nextSerial(): number {
    return ++this.visits;
  }

  add(library: Library, scope?: string): void {
    if (scope === undefined) this.shared = joinLibraries([this.shared, library]);
    else this.scopes.get(scope).add(library);
  }

  clearFixtures(scope?: string): void {
    if (scope === undefined) this.shared = EMPTY_LIBRARY;
    else this.scopes.get(scope).own = EMPTY_LIBRARY;
  }

  /** Forgets the journal, counters and own fixtures of one scope, or of all. The shared fixtures stay. */
  reset(scope?: string): void {
    this.journal.clear(scope);
    for (const each of scope === undefined ? this.scopes.all() : [this.scopes.get(scope)]) each.reset();
  }

  /** Resolves when no request is being answered. */
  async idle(signal?: AbortSignal): Promise<void> {
    while (this.open.size > 0) await once(this, "finished", { signal });
  }
}
