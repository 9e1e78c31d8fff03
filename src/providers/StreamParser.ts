/** What a client gets out of a streamed reply: the first choice alone, where there are several. */
export interface ParsedStream {
  text: string;
  reasoning: string;
  /** Calls for the client to run. `arguments` is JSON text, as far as it came. */
  toolCalls: { id?: string; name: string; arguments: string }[];
  /** The provider's own end signal came: a final event, or a finish reason. */
  complete: boolean;
  /** An error that the stream itself reported, or why it could not be read. */
  error?: string;
  /** As the provider counted them, reasoning included. */
  outputTokens?: number;
  /** The part of those that went on reasoning, where the provider says. */
  reasoningTokens?: number;
}

/** Reads a stream as its bytes come. The result must not depend on where they were split, and it never throws. */
export interface StreamParser {
  push(bytes: Uint8Array): void;
  end(): ParsedStream;
}

export type ParsedCall = ParsedStream["toolCalls"][number];
