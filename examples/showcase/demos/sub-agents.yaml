description: The agent hands a question to a specialist, which has a conversation of its own with the model.
steps:
  - user: Which bulb do I need for my lamp?
  - call: ask_specialist
    args: { question: What fitting does the desk lamp have? }
    result: E14
  - agent:
      steps:
        - user: What fitting does the desk lamp have?
        - say: It takes an E14 bulb of up to 6 watts.
  - see: { selector: .advice, text: It takes an E14 bulb of up to 6 watts. }
  - say: Buy a small screw bulb, 6 watts at most.
