// The support agent's instructions and tools, the same for every SDK.

export const instructions = "You are the support agent of a small shop. Use the tools, and never guess.";

const orders = new Map([
  ["42", { id: "42", item: "Desk lamp", price: 30, status: "shipped" }],
  ["43", { id: "43", item: "Notebook", price: 8, status: "packing" }],
]);

const parameters = {
  type: "object",
  properties: { id: { type: "string", description: "The order's number" } },
  required: ["id"],
  additionalProperties: false,
};

export const tools = [
  { name: "lookup_order", description: "Finds an order.", parameters },
  { name: "issue_refund", description: "Refunds an order, once the user has agreed.", parameters },
];

/** Runs a tool, and returns its result for the model. */
export async function runTool(name, { id }, user) {
  const order = orders.get(id);
  if (!order) return `There is no order ${id}.`;
  if (name === "lookup_order") {
    user.show({ type: "card", card: `Order ${id}: ${order.item}, ${order.status}` });
    return JSON.stringify(order);
  }
  const answer = await user.ask(`Refund $${order.price} for order ${id}? (yes/no)`);
  return JSON.stringify({ id, status: /^y(es)?$/i.test(answer.trim()) ? "refunded" : "declined" });
}
