export interface ChatMessage {
  role: "user" | "assistant";
  content: string;
}

/** What came back for one line of the user's. */
export interface AppAnswer {
  /** The ways to read what the user saw. A line must stand whole in one of them. */
  readings: string[];
  /** The JSON in it, for a line that is JSON. */
  values: unknown[];
  /** As evidence. */
  body?: string;
  /** The app reported an error, such as "POST /chat answered 500". */
  error?: string;
}

/** One conversation with an app. It throws when the app cannot be reached. */
export interface Driver {
  /** `messages` is the conversation so far, and ends with the new line. */
  send(messages: ChatMessage[], signal: AbortSignal): Promise<AppAnswer>;
}

/** The driver itself failed, and the app may be fine. */
export class DriverFault extends Error {}

export interface HttpDriverConfig {
  kind: "http";
  path: string;
  headers?: Record<string, string>;
  /** Fields to send beside `messages`. */
  body?: Record<string, unknown>;
  /** `ai-sdk` sends messages with `parts`, as useChat does. */
  format?: "content" | "ai-sdk";
  /** The dotted path of the one field that the user sees. */
  reply?: string;
}

export interface DriverTurn {
  /** The app's origin. */
  url: string;
  /** The conversation so far. It ends with the line to send. */
  messages: ChatMessage[];
  traceId: string;
  /** `fetch` for a path of the app. It adds the trace id, keeps cookies, and is saved in the artifacts. */
  fetch: (path: string, init?: RequestInit) => Promise<Response>;
  signal: AbortSignal;
}

/** Sends one line, and returns the text that the user saw, or the response to look for it in. */
export type DriverFunction = (turn: DriverTurn) => Promise<string | Response>;

export type DriverConfig = HttpDriverConfig | DriverFunction;
