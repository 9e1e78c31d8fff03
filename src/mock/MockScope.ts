import type { FixtureInput } from "../fixtures/Fixture.js";
import { compileLibrary } from "../fixtures/Library.js";
import type { StepInput } from "../fixtures/scripts/schema.js";
import type { Script } from "../fixtures/scripts/Script.js";
import { providerEnvironment } from "../providers/environment.js";
import { Place } from "../support/Place.js";
import { prefixFor } from "./address.js";
import type { JournalEntry } from "./JournalEntry.js";
import type { MockState } from "./MockState.js";
import { problemsOf, VerificationError } from "./verify.js";

/** A test's handle on one scope of a mock, or on all of it. */
export class MockScope {
  /** The base URL. Any provider's path may follow it. */
  readonly url: string;
  /** Each provider's base URL and a dummy key, for `process.env` or a child process. */
  readonly env: Record<string, string>;
  /** Scripts that the test gave to the whole mock. */
  protected inlineScripts: Script[] = [];

  constructor(
    protected readonly state: MockState,
    origin: string,
    private readonly scopeName?: string,
    context?: string,
  ) {
    this.url = origin + prefixFor({ scope: scopeName, context });
    this.env = providerEnvironment(this.url);
    if (scopeName !== undefined) state.scopes.keep(scopeName);
  }

  /** Adds fixtures. A scope's own are tried before the shared ones. */
  addFixtures(...fixtures: FixtureInput[]): this {
    this.state.add(compileLibrary({ value: { fixtures }, place: new Place("inline") }), this.scopeName);
    return this;
  }

  /** Adds a script. `verify()` fails unless it is played through. */
  script(steps: StepInput[], name = "inline"): this {
    const library = compileLibrary({ value: { scripts: [{ name, steps }] }, place: new Place("inline") });
    this.state.add(library, this.scopeName);
    if (this.scopeName === undefined) this.inlineScripts.push(...library.scripts);
    return this;
  }

  /** Every request so far, oldest first. */
  journal(): JournalEntry[] {
    return this.state.journal.entries(this.scopeName);
  }

  /** Throws for every miss, refusal and unplayed inline step, even those that the app swallowed. */
  verify(): void {
    const { scopes } = this.state;
    const problems = problemsOf(
      this.scopeName === undefined ? scopes.all() : [scopes.get(this.scopeName)],
      this.inlineScripts,
    );
    if (problems.length > 0) throw new VerificationError(problems);
  }

  /** Forgets the journal, the counters and what was added after the start. */
  reset(): void {
    this.state.reset(this.scopeName);
  }
}
