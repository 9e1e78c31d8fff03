import { once } from "node:events";
import { setTimeout as delay } from "node:timers/promises";
import { describeAnswer } from "../fixtures/Answer.js";
import type { Take } from "../fixtures/scripts/Demo.js";
import type { Path, Step } from "../fixtures/scripts/Script.js";
import { takenPath } from "../fixtures/scripts/takenPath.js";
import type { Assertion, Diagnosis } from "../results/CaseResult.js";
import { messageOf } from "../support/UserError.js";
import { quote } from "../support/wording.js";
import { diagnose } from "./diagnose.js";
import { DriverFault, type ChatMessage, type Driver } from "./Driver.js";
import { expectedTexts, isShown, type PlayedTurn } from "./PlayedTurn.js";
import type { Witness } from "./Witness.js";

/** A broken connection is often the first sign of a crash, and the exit follows it. */
const EXIT_WAIT_MS = 2000;

export interface Stage {
  driver: Driver;
  witness: Witness;
  /** For each line of the user's. */
  timeoutMs: number;
  /** How long the app may go on working after each answer. */
  settleMs: number;
  cancel: AbortSignal;
}

export interface TakeOutcome {
  assertions: Assertion[];
  diagnosis?: Diagnosis;
}

/** Plays the user's side of one conversation, and stops at the first turn that goes wrong. */
export async function playTake(take: Take, stage: Stage): Promise<TakeOutcome> {
  const { witness } = stage;
  const assertions: Assertion[] = [];
  const messages: ChatMessage[] = [];
  let paths = take.paths;
  for (let turnIndex = 0; ; turnIndex++) {
    const action = takenPath(paths, witness.played).filter(isAction)[turnIndex];
    if (!action) return { assertions };
    paths = paths.filter((path) => path.includes(action));
    const line = action.kind === "user" ? action.line.text : action.text;
    messages.push({ role: "user", content: line });

    const earlierCalls = witness.modelCalls().length;
    const sent = await send(messages, stage);
    const path = takenPath(paths, witness.played);
    const turn: PlayedTurn = {
      ...sent,
      ...splitAround(path, action),
      line,
      place: action.place,
      take,
      played: witness.played,
      calls: witness.modelCalls().slice(earlierCalls),
      appExit: await witness.appExit(sent.unreachable ? EXIT_WAIT_MS : 0),
      log: witness.lastLogLines(),
    };
    // A miss between two turns belongs to neither, and still fails the cell.
    const diagnosis = diagnose(turn, witness.modelCalls());
    assertions.push(...assertionsOf(turn));
    if (diagnosis) return { assertions, diagnosis };
    const shown = expectedTexts(turn.steps).map(({ text }) => text);
    if (shown.length > 0) messages.push({ role: "assistant", content: shown.join("\n\n") });
  }
}

function isAction(step: Step): step is Step & { kind: "user" | "send" | "see" } {
  return step.kind === "user" || step.kind === "send";
}

function splitAround(path: Path, action: Step): Pick<PlayedTurn, "before" | "steps" | "after"> {
  const start = path.indexOf(action) + 1;
  const next = path.findIndex((step, index) => index >= start && isAction(step));
  const end = next < 0 ? path.length : next;
  return { before: path.slice(0, start), steps: path.slice(start, end), after: path.slice(end) };
}

async function send(
  messages: ChatMessage[],
  stage: Stage,
): Promise<Pick<PlayedTurn, "answer" | "unreachable" | "driverFault" | "timedOutAfterMs">> {
  const { driver, witness, timeoutMs, cancel } = stage;
  const late = new AbortController();
  const timer = setTimeout(() => late.abort(), timeoutMs);
  const signal = AbortSignal.any([cancel, late.signal]);
  try {
    signal.throwIfAborted();
    // A driver function may ignore the signal.
    const aborted = once(signal, "abort").then(() => Promise.reject(new Error("aborted")));
    const answer = await Promise.race([driver.send(messages, signal), aborted]);
    if (stage.settleMs) await delay(stage.settleMs, undefined, { signal });
    await witness.settled(signal);
    return { answer };
  } catch (error) {
    cancel.throwIfAborted();
    if (late.signal.aborted) return { timedOutAfterMs: timeoutMs };
    if (error instanceof DriverFault) return { driverFault: error.message };
    return { unreachable: messageOf(error instanceof Error && error.cause ? error.cause : error) };
  } finally {
    clearTimeout(timer);
  }
}

function assertionsOf(turn: PlayedTurn): Assertion[] {
  const { line, place, steps, played, calls, answer } = turn;
  return [
    { name: `the app answered ${quote(line)}`, passed: answer !== undefined, source: place.toString() },
    { name: "the mock answered every request", passed: calls.every(({ problem }) => !problem) },
    ...steps.flatMap((step) =>
      step.kind === "model"
        ? [
            {
              name: `the model played ${describeAnswer(step.answer)}`,
              passed: played.has(step),
              source: step.place.toString(),
            },
          ]
        : [],
    ),
    ...expectedTexts(steps).map(({ text, step }) => ({
      name: `the user saw ${quote(text)}`,
      passed: isShown(text, answer),
      source: step.place.toString(),
    })),
  ];
}
