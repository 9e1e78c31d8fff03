# The demos that need no browser. browser.config.yaml runs all nine.
demos: demos
representative: agentic-chat
reference: openai-sdk
schedule: # for tableread dashboard --schedule
  - { cron: "10 * * * *", args: [--d5] }
  - { cron: "40 * * * *", args: [--d6] }
integrations:
  openai-sdk:
    cwd: apps/openai-sdk
    command: node server.js
    ready: /healthz
    driver: &http { kind: http, path: /chat }
    demos: &without-a-browser [agentic-chat, human-in-the-loop, tool-rendering]
  anthropic-sdk:
    cwd: apps/anthropic-sdk
    command: node server.js
    ready: /healthz
    driver: *http
    demos: *without-a-browser
  ai-sdk:
    cwd: apps/ai-sdk
    command: node server.js
    ready: /healthz
    driver: *http
    demos: *without-a-browser
  langgraph:
    cwd: apps/langgraph
    command: node server.js
    ready: /healthz
    driver: *http
    demos: *without-a-browser
# For "tableread matrix". The repository's test suite plays every cell, and CI runs that suite.
matrix:
  ci: npm run test:fresh
