import { defineWorkflow } from "tableread/workflow";
import { classifyTicket } from "./classifyTicket.ts";

export default defineWorkflow({
  name: "triage_ticket",
  steps: ["classify", "approve", "file", "dismiss"],
  parks: ["approve"],
  edges: [
    ["classify", "approve"],
    ["approve", "file"],
    ["approve", "dismiss"],
  ],
  async run({ text }: { text: string }, { step, ask, document }) {
    const { data } = await step("classify", () => classifyTicket.call({ text }));
    document("classification", data);
    const answer = await ask("approve", `File this ticket as ${data.severity} severity?`, ["yes", "no"]);
    return answer === "yes" ? step("file", () => `filed as ${data.severity}`) : step("dismiss", () => "dismissed");
  },
});
