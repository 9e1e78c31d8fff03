// A workload has its fixtures, the pieces of its nth request's body, and a check of the answer.

const MODEL = "gpt-4o";
const CHUNK_SIZE = 20;
const SENTENCE = 'The parcel left the "north" depot on Monday, and the driver expects to deliver it by noon.\n';

function prose(length) {
  return SENTENCE.repeat(Math.ceil(length / SENTENCE.length)).slice(0, length);
}

function question(topic, serial) {
  return { role: "user", content: `Please tell me about ${topic}. My ticket is ${serial}.` };
}

/** The last of `count` fixtures matches. */
export function amongFixtures(count) {
  const topic = (index) => `order ${String(index).padStart(6, "0")}`;
  const answer = (index) => `The parcel for ${topic(index)} has shipped.`;
  return {
    fixtures: Array.from({ length: count }, (_, index) => ({
      match: { userMessage: topic(index) },
      response: { content: answer(index) },
    })),
    body: (serial) => [JSON.stringify({ model: MODEL, messages: [question(topic(count - 1), serial)] })],
    isExpected: (text) => text.includes(answer(count - 1)),
  };
}

export function streamOf(chunks, options = {}) {
  const pieces = Array.from({ length: chunks }, (_, index) => `piece ${index} `.padEnd(CHUNK_SIZE, "."));
  return {
    fixtures: [{ match: { userMessage: "the story" }, response: { content: pieces.join("") }, ...options }],
    body: (serial) => [JSON.stringify({ model: MODEL, stream: true, messages: [question("the story", serial)] })],
    isExpected: (text) => text.includes(`"content":"${pieces.at(-1)}"`) && text.includes("data: [DONE]\n\n"),
  };
}

/** 100 KB: 60 messages and 30 tools. The reply calls a tool, so its arguments are checked against the schema. */
export function longConversation() {
  const tools = Array.from({ length: 30 }, (_, index) => ({
    type: "function",
    function: {
      name: `tool_${index}`,
      description: prose(200),
      parameters: {
        type: "object",
        properties: { id: { type: "string", description: prose(60) }, limit: { type: "integer" } },
        required: ["id"],
      },
    },
  }));
  const history = Array.from({ length: 58 }, (_, index) => ({
    role: index % 2 === 0 ? "user" : "assistant",
    content: prose(1420),
  }));
  const shared = Buffer.from(JSON.stringify(history).slice(1, -1));
  const ending = Buffer.from(`],"tools":${JSON.stringify(tools)}}`);
  return {
    fixtures: [
      {
        match: { userMessage: "my parcel" },
        response: { toolCalls: [{ name: "tool_29", arguments: '{"id":"42"}' }] },
      },
    ],
    body: (serial) => [
      `{"model":"${MODEL}","messages":[{"role":"system","content":"You help with ticket ${serial}."},`,
      shared,
      `,${JSON.stringify(question("my parcel", serial))}`,
      ending,
    ],
    isExpected: (text) => text.includes('"name":"tool_29"'),
  };
}
