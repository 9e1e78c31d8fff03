import { Annotation, END, interrupt, START, StateGraph } from "@langchain/langgraph";
import { classifyTicket } from "../classifyTicket.ts";

const State = Annotation.Root({
  text: Annotation<string>,
  severity: Annotation<string>,
  approved: Annotation<boolean>,
});

export function triageGraph(fileTicket: (severity: string) => void) {
  return new StateGraph(State)
    .addNode("classify_ticket", async ({ text }) => (await classifyTicket.call({ text })).data)
    .addNode("file_ticket", ({ severity }) => {
      const answer = interrupt({ prompt: `File this ticket as ${severity} severity?`, options: ["yes", "no"] });
      if (answer === "yes") fileTicket(severity);
      return { approved: answer === "yes" };
    })
    .addEdge(START, "classify_ticket")
    .addEdge("classify_ticket", "file_ticket")
    .addEdge("file_ticket", END)
    .compile();
}
