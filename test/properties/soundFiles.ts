const STEPS = [
  { user: "hi" },
  { call: "look", args: { id: "1" }, id: "c1", reasoning: "hm", result: { regex: "a+" } },
  { parallel: [{ call: "a" }, { call: "b", args: "{}" }] },
  { error: { status: 429, message: "slow", retryAfter: 1 } },
  { call: "refund" },
  {
    branch: [
      { result: "yes", steps: [{ say: "Sent.", chunkSize: 2 }] },
      { result: { equals: "no" }, steps: [{ say: "Kept." }] },
    ],
  },
];

export const DEMO = {
  description: "A demo",
  steps: [...STEPS, { see: { selector: "p", count: 1 } }, { user: "bye" }, { say: "Bye." }],
};

export const ANSWERED = [
  {
    match: { userMessage: { regex: "^h" }, turnIndex: 0 },
    response: {
      content: "Hello",
      reasoning: "hm",
      id: "r1",
      created: 5,
      model: "m",
      role: "assistant",
      finishReason: "tool_calls",
      toolCalls: [{ name: "look", arguments: { id: "1" }, id: "c1" }],
      usage: { prompt_tokens: 1, completion_tokens: 2 },
    },
    chunkSize: 3,
    unchecked: true,
    malformed: "loose-json",
  },
  {
    match: { userMessage: "hi", sequenceIndex: 0 },
    response: { error: { message: "no", type: "t", code: "c" }, status: 429, retryAfter: 1 },
  },
  {
    match: { model: "m" },
    response: {
      blocks: [
        { type: "text", text: "a" },
        { type: "toolCall", name: "look", arguments: "{}" },
      ],
    },
    unchecked: true,
  },
];

export const FIXTURE_FILE = {
  fixtures: [
    ...ANSWERED,
    { match: { inputText: "a", endpoint: "embedding" }, response: { embedding: [0.5] } },
    {
      match: { systemMessage: ["a"], afterTool: "look" },
      response: { content: "x" },
      latency: 1,
      fault: { kind: "cut", after: 1 },
      chaos: { dropRate: 0.5 },
    },
  ],
  scripts: [{ name: "refund", context: "app", steps: STEPS }],
};

export const CONFIG = {
  fixtures: ["fixtures"],
  demos: "demos",
  representative: "chat",
  reference: "app",
  preflight: ["true"],
  seed: 1,
  integrations: {
    app: {
      cwd: ".",
      build: "true",
      inputs: ["demos"],
      command: "node app.js ${PORT}",
      ready: "/healthz",
      copy: ["demos/chat.yaml"],
      env: { MODE: "${TABLEREAD_RUN_DIR}/a" },
      services: { db: { command: "db", cwd: ".", ports: ["DB_PORT"], ready: { command: "true" } } },
      driver: { kind: "http", path: "/chat" },
      demos: ["chat"],
    },
    gateway: { url: "http://127.0.0.1:1/v1", api: { protocols: ["openai-chat"], model: "m", key: "k" } },
  },
};

const question = { model: "gpt-4o", messages: [{ role: "user", content: "hi" }] };
const answer = JSON.stringify({
  choices: [{ index: 0, message: { role: "assistant", content: "Hello" }, finish_reason: "stop" }],
});
const URI = "https://api.openai.com/v1/chat/completions";
const TYPE = "application/json";

export const RECORDING = {
  tableread: "recording",
  version: 1,
  name: "take",
  entries: [
    {
      request: { method: "POST", path: "/v1/chat/completions", body: question },
      response: { status: 200, headers: { "content-type": TYPE }, timing: "0:1 9:2", body: answer },
    },
  ],
};

export const CASSETTE = {
  interactions: [
    {
      request: { method: "POST", uri: URI, headers: { authorization: ["Bearer key"] }, body: JSON.stringify(question) },
      response: {
        status: { code: 200 },
        headers: { "content-type": [TYPE], "content-encoding": ["gzip"] },
        body: { string: answer },
      },
    },
  ],
};

export const HAR = {
  log: {
    entries: [
      {
        request: {
          method: "POST",
          url: URI,
          headers: [{ name: "x-api-key", value: "key" }],
          postData: { text: JSON.stringify(question) },
        },
        response: {
          status: 200,
          headers: [{ name: "retry-after", value: "1" }],
          content: { mimeType: TYPE, text: answer },
        },
      },
    ],
  },
};

export const HISTORY_ENTRY = {
  version: 1,
  runId: "r",
  folder: "f",
  time: "t",
  colour: "green",
  diagnosis: null,
  queued: true,
  timeoutMs: 1,
  digests: { lines: "a", fixtures: "b", config: "c", code: "d" },
};

export const SLOT_RECORD = {
  version: 1,
  name: "mine",
  project: "p",
  machine: "m",
  pid: 2 ** 30,
  started: "1",
  token: "t",
  marker: "NO_SUCH_MARKER",
  phase: "hosted",
};
