demos: demos
representative: agentic-chat
reference: openai-sdk
integrations:
  openai-sdk:
    cwd: apps/openai-sdk
    command: node server.js
    ready: /healthz
    driver: { kind: http, path: /chat }
  anthropic-sdk:
    cwd: apps/anthropic-sdk
    command: node server.js
    ready: /healthz
    driver: { kind: http, path: /chat }
