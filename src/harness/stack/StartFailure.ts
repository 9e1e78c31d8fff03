import { diagnosis, type Diagnosis, type DiagnosisCode } from "../../results/CaseResult.js";
import type { Place } from "../../support/Place.js";

interface Evidence {
  command: string;
  place: Place;
  output: string[];
  next: string;
}

/** A part of the stack could not be brought up. */
export class StartFailure extends Error {
  readonly why: Diagnosis;

  constructor(code: DiagnosisCode, headline: string, { command, place, output, next }: Evidence) {
    super(headline);
    this.why = diagnosis(code, headline, [
      ["command", `${command}   (${place.toString()})`],
      ["output", output.join("\n") || "none"],
      ["next", next],
    ]);
  }
}
