import { count, explained, listOf, type Detail } from "../../support/wording.js";
import type { Paint } from "../paint.js";
import type { Gate, Gates } from "./Gates.js";

export function gatesText({ base, changed, workflows, findings }: Gates, paint: Paint): string {
  const running = workflows.filter(({ runs }) => runs).map(({ name }) => name);
  const answer = `A pull request to ${base} that changes ${count(changed?.length ?? 0, "path")} starts ${running.length > 0 ? listOf(running) : "no workflow"}.`;
  const sections = [
    ...workflows.map((gate) => explained(headline(gate, paint), detailsOf(gate))),
    changed ? paint("bold", answer) : "",
    findings.map(({ message }) => `${paint("yellow", "!")} ${message}`).join("\n"),
  ];
  return `${sections.filter(Boolean).join("\n\n")}\n`;
}

function headline({ name, file }: Gate, paint: Paint): string {
  return name === file ? paint("bold", file) : `${paint("bold", name)}   ${paint("dim", file)}`;
}

function detailsOf(gate: Gate): Detail[] {
  const { required, requiredChecks, runs, reason } = gate;
  const because = requiredChecks.length > 0 ? `: ${listOf(requiredChecks)}` : "";
  const details: Detail[] = [
    ["triggers", listOf(gate.triggers)],
    ["schedule", gate.schedule.join("\n")],
    ["filters", lines(gate.filters)],
    ["runners", gate.runners.join("; ")],
    ["matrix", lines(gate.matrix)],
    ["checks", gate.checks.join("; ")],
    [
      "if",
      Object.entries(gate.conditions)
        .map(([job, condition]) => `${job}: ${condition}`)
        .join("\n"),
    ],
    ["skipped", gate.skipped.length > 0 ? `${listOf(gate.skipped)}, on every pull request` : ""],
    ["required", required === "unknown" ? required : required ? `yes${because}` : "no"],
    ["runs", `${runs === null ? "maybe" : runs ? "yes" : "no"}: ${reason}`],
  ];
  return details.filter(([, value]) => value !== "");
}

function lines(groups: Gate["filters"]): string {
  return Object.entries(groups)
    .flatMap(([group, lists]) => Object.entries(lists).map(([key, values]) => `${group} ${key}: ${listOf(values)}`))
    .join("\n");
}
