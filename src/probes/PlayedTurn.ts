import type { Take } from "../fixtures/scripts/Demo.js";
import { squeeze } from "../fixtures/scripts/followTurn.js";
import { lineOf, type Step } from "../fixtures/scripts/Script.js";
import { canonicalJson, tryParseJson } from "../support/json.js";
import type { Place } from "../support/Place.js";
import type { AppAnswer } from "./Driver.js";
import type { ModelCall } from "./Witness.js";

/** One line of the user's: what the script asks for, and everything that was seen. */
export interface PlayedTurn {
  line: string;
  place: Place;
  take: Take;
  /** The path up to the line, from there to the user's next action, and from that action on. */
  before: Step[];
  steps: Step[];
  after: Step[];
  played: ReadonlySet<Step>;
  /** The requests to the model during this turn. */
  calls: ModelCall[];
  answer?: AppAnswer;
  unreachable?: string;
  driverFault?: string;
  timedOutAfterMs?: number;
  appExit?: string;
  log: string[];
}

/** What the user has to see. */
export function expectedTexts(steps: Step[]): { text: string; step: Step }[] {
  return steps.flatMap((step) => {
    const text = step.kind === "see" ? step.text : step.kind === "model" && step.shown ? lineOf(step) : "";
    return text.trim() ? [{ text, step }] : [];
  });
}

export function isShown(text: string, answer: AppAnswer | undefined): boolean {
  const json = /^\s*[[{]/.test(text) ? tryParseJson(text) : undefined;
  // The app may have parsed it and written it again.
  if (json && answer?.values.some((value) => value !== undefined && canonicalJson(value).includes(canonicalJson(json))))
    return true;
  const wanted = squeeze(text).normalize();
  return answer?.readings.some((reading) => squeeze(reading).normalize().includes(wanted)) ?? false;
}
