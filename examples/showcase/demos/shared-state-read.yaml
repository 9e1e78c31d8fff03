description: The user edits a field, and the tool's result proves that the agent read it.
steps:
  - fill: { label: Delivery note, text: Leave it behind the blue gate }
  - user: Does the courier know where to go?
  - call: read_delivery_note
    result: Leave it behind the blue gate
  - say: Yes, your note sends them to the blue gate.
