import { connect } from "node:net";

const END_OF_HEAD = "\r\n\r\n";
const LAST_CHUNK = "\r\n0\r\n\r\n";

const readBuffer = Buffer.alloc(2 ** 17);

/** HTTP/1.1, one request at a time. Node's own client costs more than the servers do, and would keep them idle. */
export class Connection {
  #socket;
  #pending;

  constructor(port) {
    const callback = (length) => this.#receive(readBuffer.toString("latin1", 0, length));
    this.#socket = connect({ port, host: "127.0.0.1", noDelay: true, onread: { buffer: readBuffer, callback } })
      .on("error", (error) => this.#pending?.reject(error))
      .on("close", () => this.#pending?.reject(new Error("The server closed the connection.")));
  }

  /** Resolves with the whole response as it was sent, head and chunk sizes included. */
  post(path, pieces) {
    const head = [
      `POST ${path} HTTP/1.1`,
      "host: 127.0.0.1",
      "authorization: Bearer bench",
      "content-type: application/json",
      `content-length: ${pieces.reduce((sum, piece) => sum + Buffer.byteLength(piece), 0)}`,
    ];
    this.#socket.cork();
    for (const piece of [head.join("\r\n") + END_OF_HEAD, ...pieces]) this.#socket.write(piece);
    this.#socket.uncork();
    return new Promise((resolve, reject) => (this.#pending = { resolve, reject, text: "", tail: "" }));
  }

  close() {
    this.#socket.destroy();
  }

  #receive(text) {
    const pending = this.#pending;
    pending.text += text;
    pending.tail = (pending.tail + text.slice(-LAST_CHUNK.length)).slice(-LAST_CHUNK.length);
    pending.length ??= lengthOf(pending.text);
    if (pending.length === Infinity ? pending.tail === LAST_CHUNK : pending.text.length === pending.length)
      pending.resolve(pending.text);
  }
}

/** Infinity for a chunked response, and undefined until its head is whole. */
function lengthOf(response) {
  const end = response.indexOf(END_OF_HEAD);
  if (end < 0) return undefined;
  const declared = /^content-length: (\d+)/im.exec(response.slice(0, end));
  return declared ? end + END_OF_HEAD.length + Number(declared[1]) : Infinity;
}
