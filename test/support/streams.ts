import { dialectNamed } from "../../src/samples/Dialect.js";

export const data = (...values) => values.map((value) => `data: ${JSON.stringify(value)}\n\n`).join("");
export const named = (name, value = {}) => `event: ${name}\n${data(value)}`;

/** What a dialect's parser makes of a stream, cut into pieces of these lengths, over and over. */
export function parse(dialect, stream, lengths = [Infinity]) {
  const bytes = Buffer.from(stream);
  const parser = dialectNamed(dialect).createParser();
  for (let at = 0, piece = 0; at < bytes.length; piece++) {
    parser.push(bytes.subarray(at, (at += lengths[piece % lengths.length])));
  }
  return parser.end();
}

export const chunk = (delta, finish_reason = null, index = 0) => ({ choices: [{ index, delta, finish_reason }] });
export const chatStream = (content) => data(chunk({ content }), chunk({}, "stop"));

export const snapshot = (content, { type = "RESPONSE", id = 2 } = {}) =>
  data({ v: { response: { message_id: id, status: "WIP", fragments: [{ type, content }] } } });
export const status = (v) => data({ p: "response/status", o: "SET", v });
