/** One message of a stream, before its JSON is read. */
export interface WireEvent {
  name?: string;
  data: string;
  /** Text that stood outside the framing, such as a plain error body in place of SSE. */
  stray?: boolean;
}

/** Emits each event once it is whole. `push` throws for damaged bytes, and `end` when the last event is cut off. */
export interface FrameReader {
  push(bytes: Uint8Array): void;
  end(): void;
}

export type Framing = (emit: (event: WireEvent) => void) => FrameReader;

/** Gives a reader of text whole characters, wherever the bytes were split. */
export function decoding(feed: (text: string) => void, end: () => void): FrameReader {
  const decoder = new TextDecoder();
  return {
    push: (bytes) => feed(decoder.decode(bytes, { stream: true })),
    end() {
      feed(decoder.decode());
      end();
    },
  };
}
