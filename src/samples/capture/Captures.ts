import { isObject } from "../../support/json.js";

const MAX_BYTES = 64 * 2 ** 20;
const ID_WITHIN = 4096;

/** One upstream stream, with no secrets. */
export interface Capture {
  id: string;
  capturedAt: string;
  /** Shared by a call and its continuations. */
  chainKey: string;
  method: string;
  path: string;
  request: unknown;
  status: number;
  contentType: string;
  bytes: Buffer;
  dialect?: string;
}

interface Held extends Capture {
  responseId?: string;
  size: number;
}

export interface Chain {
  key: string;
  /** Oldest first. */
  rounds: Capture[];
}

/** The most recent upstream streams, within a budget of bytes. */
export class Captures {
  private readonly held: Held[] = [];
  private size = 0;
  private serial = 0;

  constructor(private readonly budget = MAX_BYTES) {}

  add(stream: Omit<Capture, "id" | "capturedAt" | "chainKey">): Capture {
    const id = `cap-${++this.serial}`;
    const { chat_session_id: session, previous_response_id: previous } = isObject(stream.request) ? stream.request : {};
    const responseId =
      stream.dialect === "openai-responses"
        ? /"id": ?"([^"]+)"/.exec(stream.bytes.toString("latin1", 0, ID_WITHIN))?.[1]
        : undefined;
    const parent = previous ? this.held.findLast((each) => each.responseId === previous) : undefined;
    const chainKey =
      typeof session === "string"
        ? `session:${session}`
        : (parent?.chainKey ?? (responseId ? `response:${responseId}` : id));
    const size = stream.bytes.length + (JSON.stringify(stream.request)?.length ?? 0);
    const capture = { ...stream, id, capturedAt: new Date().toISOString(), chainKey, responseId, size };
    this.held.push(capture);
    this.size += size;
    while (this.size > this.budget) this.size -= this.held.shift()?.size ?? this.size;
    return capture;
  }

  /** Chains whose requests or streams have the text, in any letter case. The one that was last active comes first. */
  query(text = ""): Chain[] {
    const wanted = text.toLowerCase();
    const has = ({ chainKey, request, bytes }: Capture): boolean =>
      `${chainKey}\n${JSON.stringify(request)}\n${bytes.toString()}`.toLowerCase().includes(wanted);
    const chains = new Map<string, Capture[]>();
    for (const capture of this.held.toReversed())
      chains.set(capture.chainKey, [capture, ...(chains.get(capture.chainKey) ?? [])]);
    return [...chains]
      .map(([key, rounds]) => ({ key, rounds }))
      .filter(({ rounds }) => wanted === "" || rounds.some(has));
  }
}
