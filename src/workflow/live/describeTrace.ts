import { count, explained, type Detail } from "../../support/wording.js";
import { asJson } from "../recording/asJson.js";
import type { Trace } from "./traces.js";

const SHOWN = 200;

/** For what a person has to read to its end, such as a question. */
function showWhole(value: unknown): string {
  const text = typeof value === "string" ? value : (JSON.stringify(asJson(value)) ?? "nothing");
  return text.replace(/[^\P{Cc}\n]/gu, " ");
}

export function show(value: unknown): string {
  const text = showWhole(value).replaceAll("\n", " ");
  return text.length > SHOWN ? `${text.slice(0, SHOWN)}…` : text;
}

export function showQuestion(prompt: unknown, details: unknown): string {
  return details === undefined ? showWhole(prompt) : `${showWhole(prompt)} ${showWhole(details)}`;
}

export function describeTrace({
  workflow,
  status,
  input,
  path,
  tools,
  entries,
  questions,
  result,
  error,
}: Trace): string {
  const rows: Detail[] = [
    ["input", show(input)],
    ["path", path.join(" → ") || "none"],
    ...tools.map((call): Detail => [
      "tool",
      `${call.tool}(${show(call.args)}) ${call.error === undefined ? `→ ${show(call.data)}` : `threw: ${show(call.error)}`}`,
    ]),
    ...questions.map(({ step, prompt, details, options, answer }): Detail => {
      const outcome =
        answer === undefined ? `waits${options ? ` for ${options.map(show).join(" or ")}` : ""}` : `→ ${show(answer)}`;
      return ["question", `${step}: ${showQuestion(prompt, details)} ${outcome}`];
    }),
  ];
  if (entries.length > 0) rows.push(["model", count(entries.length, "call")]);
  if (status !== "parked") rows.push(status === "failed" ? ["error", showWhole(error)] : ["result", show(result)]);
  return explained(`${workflow} ${status}`, rows);
}
