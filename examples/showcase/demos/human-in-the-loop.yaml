description: A refund waits for the user. Each answer is played in a conversation of its own.
steps:
  - user: Please refund order 42.
  - call: lookup_order
    args: { id: "42" }
  - call: issue_refund
    args: { id: "42" }
  - see: Refund $30 for order 42?
  - branch:
      - result: refunded
        steps:
          - send: "yes"
          - say: Your refund is on its way.
      - result: declined
        steps:
          - send: "no"
          - say: Nothing was refunded.
