import { existsSync } from "node:fs";
import * as v from "valibot";
import { readDocument } from "../support/documents/readDocument.js";
import { parseWith, wholeNumber } from "../support/documents/schema.js";
import { isObject } from "../support/json.js";
import { Place, shownPath } from "../support/Place.js";

const META_VERSION = 1;

// Other tools write this file too, so every key is optional and unknown ones are passed over.
const VERSIONED = v.pipe(v.custom<object>(isObject), v.object({ version: v.nullish(wholeNumber(0)) }));
const META = v.object({ dialect: v.nullish(v.string()), rounds: v.optional(v.unknown()) });
const ROUNDS = v.array(v.object({ bytes: wholeNumber(0) }));

export interface Meta {
  dialect?: string;
  /** Each round's length in the stream file. Empty where they are not all stated. */
  roundBytes: number[];
  place: Place;
}

export async function readMeta(file: string): Promise<Meta> {
  if (!existsSync(file)) return { roundBytes: [], place: new Place(shownPath(file)) };
  const document = await readDocument(file);
  const { place } = document;
  const version = parseWith(VERSIONED, document).version ?? META_VERSION;
  if (version > META_VERSION) {
    throw place
      .at("version")
      .error(`this is version ${version}, and this tableread reads up to ${META_VERSION}. Upgrade tableread.`);
  }
  const { dialect, rounds } = parseWith(META, document);
  const measured = Array.isArray(rounds) && rounds.every((round) => isObject(round) && "bytes" in round);
  const lengths = measured ? parseWith(ROUNDS, { value: rounds, place: place.at("rounds") }) : [];
  return { dialect: dialect || undefined, roundBytes: lengths.map(({ bytes }) => bytes), place };
}
