description: The agent looks up two orders at once, and the user sees a card for each.
steps:
  - user: Where are my orders 42 and 43?
  - say: Let me look.
    parallel:
      - { call: lookup_order, args: { id: "42" }, result: shipped }
      - { call: lookup_order, args: { id: "43" }, result: packing }
  - see: "Order 42: Desk lamp, shipped"
  - see: "Order 43: Notebook, packing"
  - say: Order 42 has shipped, and order 43 is being packed.
