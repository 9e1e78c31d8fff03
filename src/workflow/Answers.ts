import { suggest } from "../support/suggest.js";
import { UserError } from "../support/UserError.js";
import type { ParkView, Workflow } from "./Workflow.js";

const QUEUE = Symbol.for("tableread.queue");

export interface Queue {
  readonly [QUEUE]: readonly unknown[];
}

/** Returning undefined leaves the question unanswered. */
// oxlint-disable-next-line typescript/no-explicit-any -- a prompt is whatever the workflow shows, and callers name its type
export type AnswerFunction = (prompt: any, view: ParkView) => unknown;

/** A value answers every time that the step asks. */
export type Answer = Queue | AnswerFunction | string | number | boolean | object | null | undefined;

/** One answer for each time that a step asks. When they run out, the run is parked. */
export function queue(...answers: unknown[]): Queue {
  return { [QUEUE]: answers };
}

function isQueue(answer: unknown): answer is Queue {
  return typeof answer === "object" && answer !== null && QUEUE in answer;
}

export function checkSteps(names: string[], workflow: Pick<Workflow, "name" | "shape">): void {
  const { steps } = workflow.shape();
  const unknown = names.find((name) => !steps.includes(name));
  if (unknown === undefined) return;
  throw new UserError(
    `There is an answer for "${unknown}", but the workflow "${workflow.name}" has no such step. ${suggest(unknown, steps, "steps")}`,
  );
}

/** The scripted person of one run. It only reads what it is given, so runs can share that. */
export class Answers {
  private readonly written: Map<string, Answer>;
  private readonly asked = new Map<string, number>();

  constructor(written: Record<string, Answer>) {
    this.written = new Map(Object.entries(written).filter(([, answer]) => answer !== undefined));
  }

  async next(view: ParkView): Promise<unknown> {
    const turn = this.asked.get(view.step) ?? 0;
    this.asked.set(view.step, turn + 1);
    const written = this.written.get(view.step);
    const answer = isQueue(written) ? written[QUEUE][turn] : written;
    return typeof answer === "function" ? answer(view.prompt, view) : answer;
  }

  unused(): { step: string; answer: unknown; queued: boolean }[] {
    return [...this.written].flatMap(([step, written]): ReturnType<Answers["unused"]> => {
      const turns = this.asked.get(step) ?? 0;
      if (isQueue(written)) return written[QUEUE].slice(turns).map((answer) => ({ step, answer, queued: true }));
      return turns === 0 ? [{ step, answer: written, queued: false }] : [];
    });
  }
}
