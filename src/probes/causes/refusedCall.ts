import type { Diagnosis, DiagnosisCode } from "../../results/CaseResult.js";
import type { ModelCall } from "../Witness.js";

export function refusedCall(calls: ModelCall[]): Diagnosis | undefined {
  const problem = calls.find((call) => call.problem)?.problem;
  if (!problem) return undefined;
  // These say what to do themselves.
  if (problem.idRewritten) return { code: "tool-id-rewritten", message: problem.message };
  if (problem.code === "impossible_reply") return { code: "impossible-reply", message: problem.message };
  if (problem.code === "unknown_route") return { code: "refused-request", message: problem.message };
  const [code, next]: [DiagnosisCode, string] =
    problem.code === "no_fixture_match"
      ? ["no-fixture", "mend what the app sends; if that is right, mend the script or add a fixture for this context"]
      : ["refused-request", "mend the request that the app builds; journal.json has all of it"];
  // Line up with the rows that the mock wrote.
  const width = /\n {2}(\S.*? {3,})/.exec(problem.message)?.[1]?.length ?? 7;
  return { code, message: `${problem.message}\n  ${"next".padEnd(width)}${next}` };
}
