import type { GenerateTextResult, ModelMessage, Output, ToolApprovalResponse, ToolSet } from "ai";
import type { AgentSteps } from "../AgentSteps.js";
import { askApproval } from "../approvals.js";
import type { Generator, LoopSettings } from "./settings.js";
import { wrapTools } from "./wrapTools.js";

interface Conversation {
  last: GenerateTextResult<ToolSet, Output.Output>;
  messages: ModelMessage[];
}

class Parked extends Error {}

/** Calls the model, and again after each round of approvals. Gives undefined when one of them is left unanswered. */
export async function converse(
  generator: Generator,
  agent: string,
  input: string | ModelMessage[],
  steps: AgentSteps,
): Promise<Conversation | undefined> {
  let prompt = typeof input === "string" ? input : undefined;
  let messages: ModelMessage[] = typeof input === "string" ? [{ role: "user", content: input }] : input;
  let parked = false;
  const abortSignal = steps.signalWith(generator.abortSignal);
  const instrument = (settings: LoopSettings): LoopSettings => ({
    tools: settings.tools && wrapTools(settings.tools, steps),
    prepareStep(step) {
      // The approved calls have run by now, and the model must wait for the rest.
      if (parked) throw new Parked();
      steps.startTurn(agent);
      return (settings.prepareStep ?? settings.experimental_prepareStep)?.(step);
    },
  });

  for (;;) {
    const last = await generator.generate({ messages, prompt, abortSignal, instrument }).catch((error: unknown) => {
      if (!(error instanceof Parked)) throw error;
    });
    if (!last) return undefined;
    steps.endTurn();
    prompt = undefined;
    messages = [...messages, ...last.response.messages];
    const requests = last.content.filter((part) => part.type === "tool-approval-request");
    if (requests.length === 0) return { last, messages };

    const responses: ToolApprovalResponse[] = [];
    for (const { approvalId, toolCall } of requests) {
      const decision = await askApproval(steps.host, { tool: toolCall.toolName, args: toolCall.input });
      const { providerExecuted } = toolCall;
      if (decision) responses.push({ type: "tool-approval-response", approvalId, providerExecuted, ...decision });
    }
    if (responses.length === 0) return undefined;
    parked = responses.length < requests.length;
    messages = [...messages, { role: "tool", content: responses }];
  }
}
