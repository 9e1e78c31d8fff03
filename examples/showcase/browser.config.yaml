demos: demos
representative: agentic-chat
reference: openai-sdk
integrations:
  openai-sdk:
    cwd: apps/openai-sdk
    command: node server.js
    ready: /healthz
    driver: &browser
      kind: browser
      path: /
      selectors: { input: "#line", send: "#send", messages: "#messages" }
  anthropic-sdk:
    cwd: apps/anthropic-sdk
    command: node server.js
    ready: /healthz
    driver: *browser
  ai-sdk:
    cwd: apps/ai-sdk
    command: node server.js
    ready: /healthz
    driver: *browser
  langgraph:
    cwd: apps/langgraph
    command: node server.js
    ready: /healthz
    driver: *browser
# For "tableread matrix". The repository's test suite plays every cell, and CI runs that suite.
matrix:
  ci: npm run test:fresh
