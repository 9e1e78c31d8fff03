import { openai } from "@ai-sdk/openai";
import { tool, ToolLoopAgent } from "ai";
import { z } from "zod";
import { classifyTicket } from "../classifyTicket.ts";

export function triageAgent(fileTicket: (severity: string) => void) {
  return new ToolLoopAgent({
    model: openai.chat("gpt-4o-mini"),
    instructions: "Grade the ticket, then file it.",
    tools: {
      classify_ticket: tool({
        inputSchema: z.object({ text: z.string() }),
        execute: async (args) => (await classifyTicket.call(args)).data,
      }),
      file_ticket: tool({
        inputSchema: z.object({ severity: z.string() }),
        needsApproval: true,
        execute: ({ severity }) => {
          fileTicket(severity);
          return "filed";
        },
      }),
    },
  });
}
