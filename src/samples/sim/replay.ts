import { dialectNamed } from "../Dialect.js";
import type { Sample } from "../Sample.js";
import { readingOf, type Reading } from "./Reading.js";
import type { CreateSampleParser, SampleOutput } from "./SampleParser.js";
import type { Split } from "./splits.js";

const LIMIT_SECONDS = 60;
const BLANK_LINE = new TextEncoder().encode("\n\n");

/** Feeds a sample to new parsers, cut as `split` says. Rejects when a parser throws or never answers. */
export async function replay(sample: Sample, create: CreateSampleParser, split: Split): Promise<Reading> {
  let timer: NodeJS.Timeout | undefined;
  const overdue = new Promise<never>((_, reject) => {
    timer = setTimeout(() => reject(new Error(`no result after ${LIMIT_SECONDS} s.`)), LIMIT_SECONDS * 1000);
  });
  try {
    return await Promise.race([feed(sample, create, split), overdue]);
  } finally {
    clearTimeout(timer);
  }
}

async function feed(sample: Sample, create: CreateSampleParser, split: Split): Promise<Reading> {
  const outputs: SampleOutput[] = [];
  for (const stream of streamsOf(sample)) {
    const parser = await create({ id: sample.id, dialect: sample.dialect });
    // A copy, since a parser may keep or change what it gets.
    for (const piece of split.cut(stream)) await parser.push(new Uint8Array(piece));
    outputs.push(await parser.end());
  }
  return readingOf(outputs);
}

/** The blank line keeps one round's last event apart from the next round's first. */
function streamsOf({ dialect, rounds }: Sample): Uint8Array[] {
  if (!dialectNamed(dialect)?.roundsOverlap) return rounds;
  return [Buffer.concat(rounds.flatMap((round, index) => (index > 0 ? [BLANK_LINE, round] : [round])))];
}
