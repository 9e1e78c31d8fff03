import { crc32 } from "node:zlib";

// Written here because the smithy package that has an encoder would add 8 MB to the install.

export const AWS_EVENT_STREAM_CONTENT_TYPE = "application/vnd.amazon.eventstream";

/** The total length, the headers' length, and a checksum of those two. */
export const PRELUDE_BYTES = 12;
export const CHECKSUM_BYTES = 4;
export const STRING_HEADER = 7;

/** One binary message with a JSON payload. SDKs yield an event and throw an exception. */
export function awsMessage(kind: "event" | "exception", name: string, payload: unknown): Uint8Array {
  const headers = Buffer.concat([
    header(`:${kind}-type`, name),
    header(":content-type", "application/json"),
    header(":message-type", kind),
  ]);
  const body = Buffer.from(JSON.stringify(payload));
  const message = Buffer.concat([Buffer.alloc(PRELUDE_BYTES), headers, body, Buffer.alloc(CHECKSUM_BYTES)]);
  message.writeUInt32BE(message.length, 0);
  message.writeUInt32BE(headers.length, 4);
  for (const end of [PRELUDE_BYTES - CHECKSUM_BYTES, message.length - CHECKSUM_BYTES]) {
    message.writeUInt32BE(crc32(message.subarray(0, end)), end);
  }
  return message;
}

function header(name: string, value: string): Buffer {
  const nameBytes = Buffer.from(name);
  const valueBytes = Buffer.from(value);
  const valueLength = Buffer.alloc(2);
  valueLength.writeUInt16BE(valueBytes.length);
  return Buffer.concat([Buffer.of(nameBytes.length), nameBytes, Buffer.of(STRING_HEADER), valueLength, valueBytes]);
}
