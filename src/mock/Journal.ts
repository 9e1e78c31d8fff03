import type { Redactor } from "../support/Redactor.js";
import { entryOf, type JournalEntry, type Visit } from "./JournalEntry.js";

export class Journal {
  private visits = new Set<Visit>();

  constructor(private readonly redactor: Redactor) {}

  add(visit: Visit): void {
    this.visits.add(visit);
  }

  /** Oldest first: of one scope, or of all. */
  visitsOf(scope?: string): Visit[] {
    return [...this.visits].filter((visit) => scope === undefined || visit.scope === scope);
  }

  show(visit: Visit): JournalEntry {
    return entryOf(visit, this.redactor);
  }

  entries(scope?: string): JournalEntry[] {
    return this.visitsOf(scope).map((visit) => this.show(visit));
  }

  clear(scope?: string): void {
    for (const visit of this.visitsOf(scope)) this.visits.delete(visit);
  }
}
