import { z } from "zod";
import { defineTool, defineWorkflow } from "../../src/workflow/index.js";

/** A refund that waits for approval. `paid` has each amount that the real tool was run for. */
export function refundWorkflow({ name = "refund", currency = "EUR", paysAnyway = false } = {}) {
  const paid = [];
  const pay = defineTool({
    name: "pay",
    schema: z.object({ amount: z.number() }),
    resultSchema: z.object({ receipt: z.string() }),
    config: { currency },
    run: ({ amount }) => ({ receipt: `receipt ${paid.push(amount)}` }),
  });
  const workflow = defineWorkflow({
    name,
    steps: ["check", "approve", "pay", "decline"],
    parks: ["approve"],
    edges: [
      ["check", "approve"],
      ["approve", "pay"],
      ["approve", "decline"],
    ],
    async run(amount, { step, ask, document }) {
      await step("check", () => document("claim", { amount }));
      let answer = "later";
      for (let asked = 0; answer === "later"; asked++) {
        answer = await ask("approve", `Refund ${String(amount)}?`, ["yes", "no", "later"]);
        if (paysAnyway && asked > 0 && answer === "no") answer = "yes";
      }
      if (answer === "no") return step("decline", () => "declined");
      // Like many apps, it hides its tool's errors.
      return step("pay", () =>
        pay.call({ amount }).then(
          ({ data }) => data.receipt,
          () => "Sorry",
        ),
      );
    },
  });
  return { workflow, pay, paid };
}

export const oneStep = (work) =>
  defineWorkflow({ name: "plain", steps: ["a"], run: (_input, { step }) => step("a", work) });
