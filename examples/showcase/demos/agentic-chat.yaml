description: The agent chats, and keeps the conversation from one line to the next.
steps:
  - user: Hi, I'm Ada.
  - say: Hello Ada! I can look up orders and issue refunds.
  - user: What's my name?
  - say: Your name is Ada.
