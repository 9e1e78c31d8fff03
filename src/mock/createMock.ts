import { fileURLToPath } from "node:url";
import { compileFixture, fixtureSchema, type FixtureInput } from "../fixtures/Fixture.js";
import { compileLibrary, joinLibraries, type Library } from "../fixtures/Library.js";
import { loadLibrary } from "../fixtures/loadLibrary.js";
import type { ScriptInput } from "../fixtures/scripts/schema.js";
import type { Script } from "../fixtures/scripts/Script.js";
import { parseWith } from "../support/documents/schema.js";
import { Place } from "../support/Place.js";
import { listen, type Listener, type ListenOptions } from "./listen.js";
import { MockScope } from "./MockScope.js";
import { MockState, type MockSettings } from "./MockState.js";

export type FixtureSource = string | URL | FixtureInput;

export interface MockOptions extends MockSettings, ListenOptions {
  /** Files, folders and inline fixtures, in the order in which they are tried. */
  fixtures?: FixtureSource | FixtureSource[];
  /** `verify()` fails unless each is played through. */
  scripts?: ScriptInput[];
}

/** A running mock. Its own methods act on every scope. */
export class Mock extends MockScope implements AsyncDisposable {
  private readonly start: { library: Library; scripts: readonly Script[] };

  constructor(
    state: MockState,
    private readonly listener: Listener,
    scripts: readonly Script[],
  ) {
    super(state, listener.url);
    this.start = { library: state.shared, scripts };
    this.inlineScripts = [...scripts];
  }

  /** A private set of counters, fixtures and journal entries, with a URL of its own. */
  scope(name: string, { context }: { context?: string } = {}): MockScope {
    return new MockScope(this.state, this.listener.url, name, context);
  }

  override reset(): void {
    super.reset();
    this.state.shared = this.start.library;
    this.inlineScripts = [...this.start.scripts];
  }

  close(): Promise<void> {
    return this.listener.close();
  }

  [Symbol.asyncDispose](): Promise<void> {
    return this.close();
  }
}

/** Starts a mock model server on loopback. */
export async function createMock(options: MockOptions = {}): Promise<Mock> {
  const inline = compileLibrary({ value: { scripts: options.scripts ?? [] }, place: new Place("inline") });
  const libraries = [inline];
  for (const [index, source] of [options.fixtures ?? []].flat().entries())
    libraries.push(await libraryOf(source, index));
  const state = new MockState(joinLibraries(libraries), options);
  return new Mock(state, await listen(state, options), inline.scripts);
}

async function libraryOf(source: FixtureSource, index: number): Promise<Library> {
  if (typeof source === "string") return loadLibrary([source]);
  if (source instanceof URL) return loadLibrary([fileURLToPath(source)]);
  const place = new Place("inline").at("fixtures", index);
  return { fixtures: [compileFixture(parseWith(fixtureSchema, { value: source, place }), place)], scripts: [] };
}
