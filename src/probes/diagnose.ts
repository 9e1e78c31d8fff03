import type { Diagnosis } from "../results/CaseResult.js";
import { lostApp } from "./causes/lostApp.js";
import { refusedCall } from "./causes/refusedCall.js";
import { unplayedStep } from "./causes/unplayedStep.js";
import { didNotWait, ranTwice, wrongBranch } from "./causes/wrongAction.js";
import { appError, functionThrew, notShown, probeBlind } from "./causes/wrongAnswer.js";
import type { PlayedTurn } from "./PlayedTurn.js";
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
    functionThrew(turn) ??
    unplayedStep(turn) ??
    ranTwice(turn) ??
    appError(turn) ??
    notShown(turn);
  return cause && withLayer(cause);
}
