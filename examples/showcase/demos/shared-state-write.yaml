description: The agent fills the basket on the page, but only if the user approves.
steps:
  - user: I need something to write with.
  - call: add_to_basket
    args: { items: [Fountain pen, Blue ink] }
  - see: Add Fountain pen and Blue ink to your basket?
  - branch:
      - result: added
        steps:
          - click: Approve
          - say: The pen and the ink are in your basket.
          - see: { selector: "#basket li", count: 2 }
          - see: { selector: "#basket", text: Fountain pen }
      - result: declined
        steps:
          - click: Reject
          - say: I left your basket as it was.
          - see: { selector: "#basket li", count: 0 }
