import { tryStringify } from "../support/json.js";
import { REDACTED } from "../support/Redactor.js";
import { UserError } from "../support/UserError.js";
import type { Answers } from "./Answers.js";
import type { ToolTape } from "./recording/ToolTape.js";
import { answerFromFake, type AnyFake } from "./tools/createContractFake.js";
import { definedTools } from "./tools/defineTool.js";
import { findFake } from "./tools/findFake.js";
import { checked } from "./tools/StandardSchema.js";
import type { Edge, ParkView, RunHost, ToolRequest, Workflow } from "./Workflow.js";
import type { Asked, ToolCall, WorkflowRun } from "./WorkflowRun.js";

export interface RunSetup {
  answers: Answers;
  fakes: AnyFake[];
  tape: ToolTape | undefined;
  maxSteps: number;
  /** Whether an answer for a step that ran, and is no park, shows a missing question. */
  expectsQuestions: boolean;
}

export type Outcome<Result> = { result: Result | undefined } | { error: unknown };

/** Everything that happens in one run. */
export class Run implements RunHost {
  /** The first fault that rejects the run's promise. */
  rejection?: Error;
  private readonly controller = new AbortController();
  private readonly path: string[] = [];
  private readonly edges: Edge[] = [];
  private readonly questions: Asked[] = [];
  private readonly toolCalls: ToolCall[] = [];
  private readonly documents = new Map<string, unknown>();
  private readonly starts: string[] = [];

  constructor(
    private readonly workflow: Pick<Workflow, "name" | "shape" | "currentStep" | "toolNames">,
    private readonly setup: RunSetup,
  ) {}

  get signal(): AbortSignal {
    return this.controller.signal;
  }

  started(step: string): void {
    this.signal.throwIfAborted();
    const { maxSteps } = this.setup;
    if (this.starts.push(step) <= maxSteps) return;
    const last = this.starts.slice(-6).join(" → ");
    this.controller.abort(
      new Error(
        `The workflow "${this.workflow.name}" passed the step limit of ${maxSteps}, at … ${last}. End the loop, or raise maxSteps.`,
      ),
    );
    this.signal.throwIfAborted();
  }

  finished(step: string): void {
    if (!this.signal.aborted) this.path.push(step);
  }

  took(from: string, to: string): void {
    if (!this.edges.some((edge) => edge.from === from && edge.to === to)) this.edges.push({ from, to });
  }

  async ask(view: ParkView): Promise<{ value: unknown } | undefined> {
    this.signal.throwIfAborted();
    const asked: Asked = { ...view, answered: false };
    this.questions.push(asked);
    const value = await this.strictly(() => this.setup.answers.next(view));
    if (value === undefined) return undefined;
    Object.assign(asked, { answered: true, answer: value });
    return { value };
  }

  document(name: string, value: unknown): void {
    this.documents.set(name, value);
  }

  async callTool(asked: ToolRequest, execute: () => unknown): Promise<unknown> {
    this.signal.throwIfAborted();
    const { fakes, tape } = this.setup;
    const request = { ...asked, step: asked.step ?? this.workflow.currentStep?.() };
    const { name, step, args, resultSchema } = request;
    const reject = (error: Error): never => this.reject(error);
    const fake = findFake(fakes, request, (each) => this.isTool(each), reject);
    const call: ToolCall = { name, step, args, source: fake ? "fake" : tape?.replays ? "replay" : "real" };
    this.toolCalls.push(call);
    try {
      const data = await (fake
        ? answerFromFake(fake, args, reject)
        : tape
          ? tape.call(request, execute, reject)
          : execute());
      const source = { real: "The result", fake: "The faked result", replay: "The recorded result" }[call.source];
      const isRedacted = call.source === "replay" && tryStringify(data)?.includes(REDACTED);
      const hint = isRedacted ? ` (if that is for a secret that was recorded as ${REDACTED}, fake this tool)` : "";
      const check = (): Promise<unknown> =>
        checked(resultSchema, data, `${source} of ${name} breaks its resultSchema${hint}`);
      // A real tool that breaks its contract is the workflow's to handle. A stand-in that does makes the test worthless.
      return (call.result = await (call.source === "real" ? check() : this.strictly(check)));
    } catch (error) {
      call.error = error;
      throw error;
    }
  }

  reject(error: Error): never {
    this.rejection ??= error;
    this.controller.abort(error);
    throw error;
  }

  /** Ends the run. Whatever of it is still going can no longer start a step or a tool. */
  end<Result>(outcome: Outcome<Result>): WorkflowRun<Result> {
    this.controller.abort(new Error(`The run of "${this.workflow.name}" has ended.`));
    const waiting = this.questions.filter(({ answered }) => !answered);
    const unused = this.setup.answers.unused();
    const { steps, parks } = this.workflow.shape();
    const unasked = unused.find(
      ({ step }) =>
        this.path.includes(step) && !parks.includes(step) && !this.questions.some((each) => each.step === step),
    );
    if (unasked && this.setup.expectsQuestions) {
      this.rejection ??= new UserError(
        `There is an answer for "${unasked.step}", but it ran without asking, and never asks. Give the tool needsApproval, or remove the answer.`,
      );
    }
    const facts = {
      workflow: this.workflow.name,
      declaredSteps: steps,
      path: this.path,
      edges: this.edges,
      toolCalls: this.toolCalls,
      questions: this.questions,
      unusedAnswers: unused.map(({ step, answer }) => ({ step, answer })),
      // oxlint-disable-next-line typescript/no-unsafe-type-assertion -- the caller names the type
      document: (name: string) => this.documents.get(name) as never,
      parkView: (at?: string): ParkView | undefined => {
        const asked = "error" in outcome ? undefined : waiting.find(({ step }) => step === (at ?? step));
        if (!asked) return undefined;
        const { answered: _answered, ...view } = asked;
        return view;
      },
      result: undefined,
      error: undefined,
    };
    if ("error" in outcome) return { ...facts, status: "failed", error: asError(outcome.error) };
    if (waiting.length > 0) return { ...facts, status: "parked" };
    const spare = unused.find(({ queued }) => queued);
    if (spare) {
      this.rejection ??= new UserError(
        `The run completed with a spare answer for "${spare.step}" still in its queue: ${JSON.stringify(spare.answer)}. Remove it, or find why the step did not ask again.`,
      );
    }
    // oxlint-disable-next-line typescript/no-unsafe-type-assertion -- undefined stands for a park alone, which is ruled out above
    return { ...facts, status: "completed", result: outcome.result as Result };
  }

  private isTool(name: string): boolean {
    const called = this.toolCalls.map((call) => call.name);
    return definedTools.has(name) || [...called, ...(this.workflow.toolNames?.() ?? [])].includes(name);
  }

  /** For the test's own code: an error in it is no failure of the workflow's. */
  private async strictly<Value>(action: () => Promise<Value>): Promise<Value> {
    try {
      return await action();
    } catch (error) {
      return this.reject(asError(error));
    }
  }
}

function asError(thrown: unknown): Error {
  return thrown instanceof Error ? thrown : new Error(String(thrown), { cause: thrown });
}
