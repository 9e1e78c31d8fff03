import { messageOf } from "../../support/UserError.js";
import { quote } from "../../support/wording.js";
import { bareError } from "../detectDialect.js";
import { dialectNamed } from "../Dialect.js";
import type { Sample } from "../Sample.js";
import { META_FILE, STREAM_FILE } from "../sampleFolder.js";
import { baselineProblems } from "./baseline.js";
import { leakedMarkers, leakedMarkup } from "./leaks.js";
import { diffOf, outputText } from "./output.js";
import { readingOf, type Reading } from "./Reading.js";
import { replay } from "./replay.js";
import type { Problem, SampleReport } from "./Report.js";
import type { CreateSampleParser } from "./SampleParser.js";
import { splitsFor, WHOLE } from "./splits.js";
import { countTokens, tokenMismatch } from "./tokens.js";

export interface Checks {
  /** The user's parser, in place of ours. */
  parser?: CreateSampleParser;
  baselineRoot?: string;
  failOnTokenMismatch?: boolean;
}

type Findings = Pick<SampleReport, "problems" | "tokens"> & { reading: Reading };

export async function checkSample(sample: Sample, checks: Checks): Promise<SampleReport> {
  const { reading, problems, tokens } = await examine(sample, checks).catch((error: unknown) =>
    unread({ code: "parser-failed", message: `The parser failed: ${messageOf(error)}` }),
  );
  const { text, reasoning, toolCalls } = reading;
  const { id, dialect = null, rounds } = sample;
  return {
    id,
    passed: problems.length === 0,
    problems,
    text,
    reasoning,
    toolCalls,
    dialect,
    rounds: rounds.length,
    tokens,
  };
}

async function examine(sample: Sample, { parser, baselineRoot, failOnTokenMismatch }: Checks): Promise<Findings> {
  const dialect = dialectNamed(sample.dialect);
  const ours = dialect && (() => dialect.createParser());
  const create = parser ?? ours;
  if (!create) return unread(whyUnknown(sample));

  const reading = await replay(sample, create, WHOLE);
  // Our own reading is the evidence of what the stream holds, against which the user's is held.
  const evidence = parser && ours ? await replay(sample, ours, WHOLE) : reading;
  const tokens = countTokens(reading, evidence);
  const problems = [
    ...endProblems(reading, evidence),
    ...leakedMarkers(reading, evidence),
    ...leakedMarkup(reading, dialect),
    ...(await splitProblems(sample, create, reading)),
    ...(baselineRoot === undefined ? [] : await baselineProblems(baselineRoot, sample.id, outputText(reading))),
    ...(failOnTokenMismatch ? tokenMismatch(tokens, reading.toolCalls.length) : []),
  ];
  return { reading, problems, tokens };
}

function unread(problem: Problem): Findings {
  return { reading: readingOf([]), problems: [problem], tokens: { upstream: null, ours: 0 } };
}

function whyUnknown({ rounds }: Sample): Problem {
  const bytes = Buffer.concat(rounds);
  if (bytes.length === 0) return { code: "no-end-signal", message: `${STREAM_FILE} is empty. Capture it again.` };
  const error = bareError(bytes);
  if (error !== undefined) return streamError(error);
  const message = `No known dialect is in ${STREAM_FILE}, which begins ${quote(bytes.toString("utf8", 0, 400), 60)}. It must be a streamed response's raw body. Name its dialect in ${META_FILE}, or read it with --parser.`;
  return { code: "unknown-dialect", message };
}

function streamError(error: string): Problem {
  return { code: "stream-error", message: `The stream failed: ${quote(error, 400)}. Capture it again.` };
}

function endProblems(reading: Reading, evidence: Reading): Problem[] {
  if (evidence.error !== undefined) return [streamError(evidence.error)];
  if (reading.error !== undefined) {
    return [
      {
        code: "parser-failed",
        message: `The parser reports an error that the stream does not hold: ${quote(reading.error)}`,
      },
    ];
  }
  if (reading.complete && evidence.complete) return [];
  const message = evidence.complete
    ? "The stream has its end signal, but the parser did not report `complete`."
    : `The stream stops with no real end signal${reading.complete ? ", though the parser reported `complete`" : ""}. Capture it again, with every continuation.`;
  return [{ code: "no-end-signal", message }];
}

async function splitProblems(sample: Sample, create: CreateSampleParser, whole: Reading): Promise<Problem[]> {
  const expected = everything(whole);
  for (const split of splitsFor(sample.id)) {
    const got = await replay(sample, create, split).then(
      everything,
      (error: unknown) => `The parser failed: ${messageOf(error)}`,
    );
    if (got === expected) continue;
    const message = `The result changes when the bytes come ${split.name}. Keep unfinished lines and characters for the next piece.`;
    return [{ code: "split-dependent", message, diff: diffOf([WHOLE.name, split.name], expected, got) }];
  }
  return [];
}

function everything(reading: Reading): string {
  const { complete, error, outputTokens } = reading;
  return `${outputText(reading)}\n${JSON.stringify({ complete, error, outputTokens })}`;
}
