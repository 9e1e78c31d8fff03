import { toolResultsOf } from "../conversation/history.js";
import { partsOfType } from "../conversation/parts.js";
import { describeAnswer, describeParts } from "../fixtures/Answer.js";
import { callsOf, isFailure, modelStepsOf, type ArmStep, type ModelStep } from "../fixtures/scripts/Script.js";
import { conversationsOf } from "../fixtures/scripts/conversations.js";
import { dueSteps } from "../fixtures/scripts/takenPath.js";
import { describeMatcher } from "../fixtures/TextMatcher.js";
import { diagnosis, type Diagnosis, type DiagnosisCode } from "../results/CaseResult.js";
import { count, duration, listOf, quote, type Detail } from "../support/wording.js";
import { describeAction, describeExpected, expectedTexts, isShown, type PlayedTurn } from "./PlayedTurn.js";
import { withLayer } from "./withLayer.js";
import type { ModelCall } from "./Witness.js";

/** The one cause of a turn that went wrong. Causes are tried before their effects: a miss may well crash the app. */
export function diagnose(turn: PlayedTurn, allCalls: ModelCall[]): Diagnosis | undefined {
  const cause =
    refusedCall(allCalls) ??
    lostApp(turn) ??
    probeBlind(turn) ??
    wrongBranch(turn) ??
    didNotWait(turn) ??
    functionFailed(turn) ??
    unplayedStep(turn) ??
    ranTwice(turn) ??
    appError(turn) ??
    notShown(turn);
  return cause && withLayer(cause);
}

const REFUSALS: Record<string, [DiagnosisCode, string]> = {
  no_fixture_match: [
    "no-fixture",
    "mend what the app sends; if that is right, mend the script or add a fixture for this context",
  ],
};

function refusedCall(calls: ModelCall[]): Diagnosis | undefined {
  const problem = calls.find((call) => call.problem)?.problem;
  if (!problem) return undefined;
  // These say what to do themselves.
  if (problem.idRewritten) return { code: "tool-id-rewritten", message: problem.message };
  if (problem.code === "impossible_reply") return { code: "impossible-reply", message: problem.message };
  if (problem.code === "unknown_route") return { code: "refused-request", message: problem.message };
  const [code, next] = REFUSALS[problem.code] ?? [
    "refused-request",
    "mend the request that the app builds; journal.json has all of it",
  ];
  // Line up with the rows that the mock wrote.
  const width = /\n {2}(\S.*? {3,})/.exec(problem.message)?.[1]?.length ?? 7;
  return { code, message: `${problem.message}\n  ${"next".padEnd(width)}${next}` };
}

function lostApp(turn: PlayedTurn): Diagnosis | undefined {
  const { appExit, timedOutAfterMs, unreachable } = turn;
  if (appExit) {
    return explain(turn, "app-exited", `${appExit}.`, logRows(turn), "mend the crash; its output is in server.log");
  }
  if (turn.driverFault)
    return explain(
      turn,
      "driver-error",
      `The driver failed: ${turn.driverFault}.`,
      [],
      "mend the driver in the config",
    );
  const progress: Detail = ["model requests", describeCalls(turn.calls)];
  if (timedOutAfterMs) {
    const headline = `The app did not finish its answer within ${duration(timedOutAfterMs)}.`;
    return explain(
      turn,
      "timeout",
      headline,
      [progress, ...logRows(turn)],
      "make the app end its response, or raise --timeout",
    );
  }
  if (!unreachable) return undefined;
  return explain(
    turn,
    "app-error",
    `The driver got no answer: ${unreachable}.`,
    [progress, ...logRows(turn)],
    "see server.log, and check the driver",
  );
}

function probeBlind(turn: PlayedTurn): Diagnosis | undefined {
  const spot = turn.answer?.page?.blindSpot;
  if (!spot) return undefined;
  const found: Detail[] = spot.found ? [["the page has", spot.found]] : [];
  return explain(turn, "probe-blind", spot.headline, [["looked for", spot.lookedFor], ...found], spot.next);
}

function functionFailed(turn: PlayedTurn): Diagnosis | undefined {
  const thrown = turn.answer?.page?.thrown;
  if (!thrown) return undefined;
  const rows: Detail[] = [["it threw", thrown], ["model requests", describeCalls(turn.calls)], ...answerRows(turn)];
  return explain(
    turn,
    "reply-not-shown",
    "The demo's function failed.",
    rows,
    "mend the app, or what the function expects of it",
  );
}

function wrongBranch(turn: PlayedTurn): Diagnosis | undefined {
  const played = [...turn.played].filter((step) => step.kind === "arm");
  for (const chosen of turn.take.arms) {
    const taken = played.find((arm) => arm.branch === chosen.branch && arm !== chosen);
    if (!taken || !turn.before.includes(chosen)) continue;
    const rows: Detail[] = [
      ["the user chose", describeArm(chosen)],
      ["the app took", describeArm(taken)],
      ["tool result", quote(lastToolResult(turn.calls))],
    ];
    return explain(
      turn,
      "wrong-branch",
      "The app did not do what the user chose.",
      rows,
      "mend how the app acts on the user's answer",
    );
  }
  return undefined;
}

function didNotWait(turn: PlayedTurn): Diagnosis | undefined {
  const [action] = turn.after;
  // A context fixture may play a step of any arm.
  const due = conversationsOf([[...turn.before, ...turn.steps]]).flat();
  const ahead = [...turn.played].find((step) => step.kind === "model" && !due.includes(step));
  if (!action || ahead?.kind !== "model") return undefined;
  const rows: Detail[] = [
    ["should wait for", `the user's next step   (${action.place.toString()})`],
    ["went on to", describeStep(ahead)],
  ];
  return explain(
    turn,
    "did-not-wait",
    "The app went on without waiting for the user.",
    rows,
    "make the app stop and ask before it acts",
  );
}

function unplayedStep(turn: PlayedTurn): Diagnosis | undefined {
  const { calls, played, answer } = turn;
  const step = dueSteps(turn.steps, played).find((each) => !played.has(each));
  if (!step) return undefined;
  const missing: Detail = ["never played", describeStep(step)];
  const stand = calls.findLast(({ response }) => response.source !== undefined && response.step === undefined);
  if (stand && stand === calls.at(-1)) {
    const reply = stand.response.reply ? describeParts(stand.response.reply.parts) : `error ${stand.response.status}`;
    const rows: Detail[] = [missing, ["answered instead", `${reply}   (${stand.response.source})`]];
    const next =
      "narrow that fixture's match; a fixture plays a step only if it names the context and has the step's reply";
    return explain(turn, "step-not-played", "A fixture answered in place of the script.", rows, next);
  }

  const earlier = modelStepsOf(turn.before).find(({ place }) => place.toString() === calls.at(-1)?.response.step);
  if (earlier && turn.before.at(-1)?.kind === "user") {
    const rows: Detail[] = [missing, ["played again", describeStep(earlier)]];
    const next =
      "send the history as separate messages, with the new line last; or match this line with a fixture for this context";
    return explain(turn, "step-not-played", "The app's request reads as an earlier turn of the script.", rows, next);
  }

  if (!turn.steps.includes(step) && calls.length > 0) {
    const rows: Detail[] = [missing, ["model requests", describeCalls(calls)], ...answerRows(turn)];
    const next = "make the tool run its sub-agent to the end, or mend the agent step";
    return explain(turn, "step-not-played", "A sub-agent's conversation was not played through.", rows, next);
  }

  const sinceUser = [...turn.before.slice(turn.before.findLastIndex(({ kind }) => kind === "user")), ...turn.steps];
  const previous = modelStepsOf(sinceUser).findLast((each) => played.has(each));
  if (previous && !isFailure(previous) && callsOf(previous).length > 0) {
    const tools = listOf(new Set(callsOf(previous).map(({ name }) => name)));
    const rows: Detail[] = [
      ["model sent", describeStep(previous)],
      missing,
      ["model requests", describeCalls(calls)],
      ...answerRows(turn),
    ];
    const next = "run the tool, add its result to the messages, and call the model again";
    return explain(turn, "no-tool-loop", `The app never gave the model the result of ${tools}.`, rows, next);
  }
  if (calls.length > 0) {
    const rows: Detail[] = [missing, ["model requests", describeCalls(calls)], ...answerRows(turn)];
    const next =
      previous && isFailure(previous)
        ? "make the app try again after the scripted failure"
        : "make the app ask the model for this step, or mend the script";
    return explain(turn, "step-not-played", "The app stopped before the end of the script.", rows, next);
  }
  if (answer?.error) return undefined;
  const next =
    "remove any canned answer, and let the SDK take its base URL from the environment (OPENAI_BASE_URL, ANTHROPIC_BASE_URL)";
  return explain(
    turn,
    "model-not-called",
    "The app answered without calling the model.",
    [missing, ...answerRows(turn)],
    next,
  );
}

/** A retry repeats a request. Two results for one scripted call mean that the tool really ran twice. */
function ranTwice(turn: PlayedTurn): Diagnosis | undefined {
  const messages = turn.calls.flatMap(({ request }) => request?.messages ?? []);
  const answered = new Set(toolResultsOf(messages).map(({ callId }) => callId));
  const runs = new Map<string, string>();
  for (const { step, reply } of turn.calls.map(({ response }) => response)) {
    const call = partsOfType(reply?.parts ?? [], "toolCall").find(({ id }) => answered.has(id));
    if (!step || !call) continue;
    const key = `${step} ${reply?.usage.inputTokens}`;
    if ((runs.get(key) ?? call.id) !== call.id) {
      const rows: Detail[] = [
        ["played twice", `call ${call.name}   (${step})`],
        ["model requests", describeCalls(turn.calls)],
      ];
      return explain(
        turn,
        "tool-ran-twice",
        `The app ran ${call.name} twice for one line of the user's.`,
        rows,
        "run the agent once for each line",
      );
    }
    runs.set(key, call.id);
  }
  return undefined;
}

function appError(turn: PlayedTurn): Diagnosis | undefined {
  const error = turn.answer?.error;
  const last = modelStepsOf(turn.steps).at(-1);
  // After a scripted failure, an error is a fair answer.
  if (!error || (last && isFailure(last) && turn.played.has(last))) return undefined;
  const next = /answered (?:404|405|3\d\d)/.test(error)
    ? `set driver.path to the app's ${turn.answer?.page ? "page, or mend the route that the page calls" : "chat route"}`
    : "see the app's output in server.log";
  return explain(
    turn,
    "app-error",
    `${error}.`,
    [["model requests", describeCalls(turn.calls)], ...answerRows(turn)],
    next,
  );
}

function notShown(turn: PlayedTurn): Diagnosis | undefined {
  const missing = expectedTexts(turn.steps).find((expected) => !isShown(expected, turn.answer));
  if (!missing) return undefined;
  const rows: Detail[] = [
    ["expected", `${describeExpected(missing)}   (${missing.step.place.toString()})`],
    ...foundRows(turn.answer?.page?.unseen.get(missing.step)),
    ...answerRows(turn),
  ];
  if (missing.step.kind === "see") {
    return explain(
      turn,
      "reply-not-shown",
      "The app did not show what the demo expects.",
      rows,
      "mend the app's answer, or the see step",
    );
  }
  const next = 'pass the text on to the user; if the app hides it on purpose, give the step "shown: false"';
  return explain(turn, "reply-not-shown", "The model's reply never reached the user.", rows, next);
}

function explain(turn: PlayedTurn, code: DiagnosisCode, headline: string, rows: Detail[], next: string): Diagnosis {
  const [verb, object] = describeAction(turn.action);
  return diagnosis(code, headline, [
    [`user ${verb}`, `${object}   (${turn.place.toString()})`],
    ...rows,
    ...turn.pageEvidence,
    ["next", next],
  ]);
}

function answerRows(turn: PlayedTurn): Detail[] {
  const { readings = [], body = "", error } = turn.answer ?? {};
  const texts = error || readings.length === 0 ? [body] : readings.slice(0, 3);
  const text = texts.map((each) => quote(each, 200)).join("\n");
  return error ? [["app answered", `${text}   (${error})`], ...logRows(turn)] : [["app answered", text]];
}

function foundRows(found: string | undefined): Detail[] {
  return found ? [["found", found]] : [];
}

function logRows({ log }: PlayedTurn): Detail[] {
  return log.length > 0 ? [["app output", log.join("\n")]] : [];
}

function describeStep(step: ModelStep): string {
  return `${describeAnswer(step.answer)}   (${step.place.toString()})`;
}

function describeArm({ result, place }: ArmStep): string {
  return `${result ? `the arm for ${describeMatcher(result)}` : "the arm at"}   (${place.toString()})`;
}

function describeCalls(calls: ModelCall[]): string {
  const last = calls.at(-1)?.response;
  if (!last) return "none";
  return `${count(calls.length, "request")}; the last got ${last.reply ? describeParts(last.reply.parts) : `status ${last.status}`}`;
}

function lastToolResult(calls: ModelCall[]): string {
  const parts = calls.at(-1)?.request?.messages.flatMap((message) => message.parts) ?? [];
  return partsOfType(parts, "toolResult").at(-1)?.text ?? "";
}
