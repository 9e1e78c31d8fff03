import { Agent, tool } from "@openai/agents";
import { z } from "zod";
import { classifyTicket } from "../classifyTicket.ts";

export function triageAgent(fileTicket: (severity: string) => void) {
  return new Agent({
    name: "triage",
    instructions: "Grade the ticket, then file it.",
    tools: [
      tool({
        name: "classify_ticket",
        description: "Grades a ticket.",
        parameters: z.object({ text: z.string() }),
        execute: async (args) => (await classifyTicket.call(args)).data,
      }),
      tool({
        name: "file_ticket",
        description: "Files a ticket.",
        parameters: z.object({ severity: z.string() }),
        needsApproval: true,
        execute: ({ severity }) => {
          fileTicket(severity);
          return "filed";
        },
      }),
    ],
  });
}
