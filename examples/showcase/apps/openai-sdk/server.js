import OpenAI from "openai";
import { serve } from "../../shared/serve.js";
import { runTool, showDraft } from "../../shared/shop.js";

const openai = new OpenAI();
const MAX_STEPS = 8;

serve(async ({ instructions, tools }, history, user) => {
  const messages = [{ role: "system", content: instructions }, ...history];
  for (let step = 0; step < MAX_STEPS; step++) {
    const message = await openai.chat.completions
      .stream({ model: "gpt-4o-mini", messages, tools: tools.map((tool) => ({ type: "function", function: tool })) })
      .on("content", (text) => user.show({ type: "text", text }))
      .on("tool_calls.function.arguments.delta", (call) => showDraft(call.name, call.arguments, user))
      .finalMessage();
    if (!message.tool_calls?.length) return;

    messages.push(message);
    for (const call of message.tool_calls) {
      const content = await runTool(call.function.name, JSON.parse(call.function.arguments), user);
      messages.push({ role: "tool", tool_call_id: call.id, content });
    }
  }
});
