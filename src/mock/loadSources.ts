import { fileURLToPath } from "node:url";
import { compileFixture, fixtureSchema, type FixtureInput } from "../fixtures/Fixture.js";
import { joinLibraries, type Library } from "../fixtures/Library.js";
import { loadLibrary } from "../fixtures/loadLibrary.js";
import { parseWith } from "../support/documents/schema.js";
import type { Place } from "../support/Place.js";

export type FixtureSource = string | URL | FixtureInput;

/** Files, folders and inline fixtures, in order. `inline` is where the list was written. */
export async function loadSources(
  sources: FixtureSource | FixtureSource[] | undefined,
  inline: Place,
): Promise<Library> {
  const libraries: Library[] = [];
  for (const [index, source] of [sources ?? []].flat().entries()) {
    const place = inline.at("fixtures", index);
    if (typeof source === "string") libraries.push(await loadLibrary([source]));
    else if (source instanceof URL)
      libraries.push(await loadLibrary([source.protocol === "file:" ? fileURLToPath(source) : source.href]));
    else
      libraries.push({
        fixtures: [compileFixture(parseWith(fixtureSchema, { value: source, place }), place)],
        scripts: [],
      });
  }
  return joinLibraries(libraries);
}
