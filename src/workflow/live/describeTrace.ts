import { count, explained, type Detail } from "../../support/wording.js";
import type { Trace } from "./traces.js";

const SHOWN = 200;

export function show(value: unknown): string {
  const text = typeof value === "string" ? value : (JSON.stringify(value) ?? "nothing");
  return (text.length > SHOWN ? `${text.slice(0, SHOWN)}…` : text).replace(/\p{Cc}/gu, " ");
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
    ...questions.map(({ step, prompt, options, answer }): Detail => {
      const outcome =
        answer === undefined ? `waits${options ? ` for ${options.map(show).join(" or ")}` : ""}` : `→ ${show(answer)}`;
      return ["question", `${step}: ${show(prompt)} ${outcome}`];
    }),
  ];
  if (entries.length > 0) rows.push(["model", count(entries.length, "call")]);
  if (status !== "parked") rows.push(status === "failed" ? ["error", show(error)] : ["result", show(result)]);
  return explained(`${workflow} ${status}`, rows);
}
