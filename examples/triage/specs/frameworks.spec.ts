// First, so that every client below is built with the mock's URL and a dummy key.
import { test } from "tableread/vitest";
import type { StepInput } from "tableread";
import { aiSdk } from "tableread/ai-sdk";
import { langGraph } from "tableread/langgraph";
import { openaiAgents } from "tableread/openai-agents";
import { runWorkflow, type RunOptions } from "tableread/workflow";
import { describe, expect } from "vitest";
import * as withAiSdk from "../frameworks/aiSdk.ts";
import { triageGraph } from "../frameworks/langgraph.ts";
import * as withAgents from "../frameworks/openaiAgents.ts";

const text = "Production is down!";

/** The model's side, for the two frameworks in which a model chooses the steps. */
const script: StepInput[] = [
  { user: text },
  { call: "classify_ticket", args: { text }, result: "high" },
  { call: "file_ticket", args: { severity: "high" } },
  { branch: [{ result: "filed", steps: [{ say: "Filed." }] }, { steps: [{ say: "Dismissed." }] }] },
];

type FileTicket = (severity: string) => void;

describe.for([
  [
    "LangGraph",
    (file: FileTicket, options: RunOptions) => runWorkflow(langGraph(triageGraph(file)), { text }, options),
  ],
  [
    "the AI SDK",
    (file: FileTicket, options: RunOptions) =>
      runWorkflow(aiSdk(withAiSdk.triageAgent(file)), text, { ...options, script }),
  ],
  [
    "OpenAI Agents",
    (file: FileTicket, options: RunOptions) =>
      runWorkflow(openaiAgents(withAgents.triageAgent(file)), text, { ...options, script }),
  ],
] as const)("on %s", ([, triage]) => {
  test("C6: the ticket is graded, and the run waits with the severity in view", async () => {
    const filed: string[] = [];
    const run = await triage((severity) => filed.push(severity), {});
    expect(run.toolCalls).toMatchObject([{ name: "classify_ticket", result: { severity: "high" } }]);
    expect(run.parkView()).toMatchObject({ step: "file_ticket", options: ["yes", "no"] });
    expect([JSON.stringify(run.parkView()?.prompt), filed]).toEqual([expect.stringContaining("high"), []]);
  });

  test.for([
    ["yes", ["high"]],
    ["no", []],
  ] as const)("C6: after %s, what is filed is %j", async ([answer, expected]) => {
    const filed: string[] = [];
    const run = await triage((severity) => filed.push(severity), { answers: { file_ticket: answer } });
    expect([run.status, filed]).toEqual(["completed", expected]);
  });
});
