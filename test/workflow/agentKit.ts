import { createOpenAI } from "@ai-sdk/openai";
import * as agents from "@openai/agents";
import { tool, ToolLoopAgent } from "ai";
import { z } from "zod";
import { upstream } from "../support/upstream.js";

export const MAILING = [{ user: "Mail Ada" }, { call: "send_mail", args: { to: "ada" } }, { say: "Done." }];

/** One clerk on each agent framework. `sent` has each address that a real tool ran for. */
export async function clerks(mailSettings = {}) {
  const providers = { openai: (await upstream()).url };
  const client = { baseURL: `${providers.openai}/v1`, apiKey: "test" };
  const sent = [];
  const schema = z.object({ to: z.string() });
  const execute = ({ to }) => `mail ${sent.push(to)}`;

  const aiMail = tool({ inputSchema: schema, execute, ...mailSettings });
  const settings = { model: createOpenAI(client)("gpt-4o"), tools: { send_mail: aiMail } };
  const mail = agents.tool({ name: "send_mail", description: "", parameters: schema, execute, ...mailSettings });
  const model = await new agents.OpenAIProvider(client).getModel("gpt-4o");
  return {
    providers,
    sent,
    ai: { mail: aiMail, settings, agent: new ToolLoopAgent(settings) },
    openai: { mail, model, agent: new agents.Agent({ name: "clerk", model, tools: [mail] }) },
  };
}
