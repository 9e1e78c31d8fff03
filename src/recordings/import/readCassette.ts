import { brotliDecompressSync, gunzipSync, inflateSync } from "node:zlib";
import * as v from "valibot";
import { parseWith } from "../../support/documents/schema.js";
import { isObject, tryParseJson, tryStringify } from "../../support/json.js";
import { lazy } from "../../support/lazy.js";
import { Place, shownPath } from "../../support/Place.js";
import { readText } from "../../support/readText.js";
import { messageOf, UserError } from "../../support/UserError.js";

/** One HTTP call as another tool stored it. */
export interface CapturedCall {
  method: string;
  url: string;
  headers: Record<string, string>;
  body: Buffer;
  status: number;
  responseHeaders: Record<string, string>;
  responseBody: Buffer;
}

const MAX_UNPACKED_BYTES = 64 * 2 ** 20;
const DECOMPRESSORS = new Map([
  ["gzip", gunzipSync],
  ["deflate", inflateSync],
  ["br", brotliDecompressSync],
]);

const stored = v.optional(v.unknown());
const vcrMessage = { headers: v.nullish(v.record(v.string(), v.unknown())), body: stored, parsed_body: stored };
const vcrCalls = v.array(
  v.object({
    request: v.object({ method: v.string(), uri: v.string(), ...vcrMessage }),
    // vcrpy's httpx stub has written `status_code` and `content`.
    response: v.object({
      status: v.optional(v.object({ code: v.number() })),
      status_code: v.optional(v.number()),
      content: stored,
      ...vcrMessage,
    }),
  }),
);

const harHeaders = v.optional(v.array(v.object({ name: v.string(), value: v.string() })), []);
const harBody = v.optional(
  v.object({ text: v.nullish(v.string()), encoding: v.nullish(v.string()), mimeType: v.nullish(v.string()) }),
  {},
);
const harCalls = v.array(
  v.object({
    request: v.object({ method: v.string(), url: v.string(), headers: harHeaders, postData: harBody }),
    response: v.object({ status: v.number(), headers: harHeaders, content: harBody }),
  }),
);

/** Reads a vcrpy cassette, a Ruby VCR cassette or a HAR file, told apart by their top-level key. */
export async function readCassette(file: string): Promise<CapturedCall[]> {
  const place = new Place(shownPath(file));
  const value = parse(await readText(file), place);
  const root = isObject(value) ? value : {};
  if (isObject(root.log))
    return parseWith(harCalls, { value: root.log.entries, place: place.at("log", "entries") }).map(fromHar);
  const key = ["interactions", "http_interactions"].find((name) => name in root);
  if (!key)
    throw place.error(
      'this is not a vcrpy or Ruby VCR cassette, or a HAR file: it has no "interactions", "http_interactions" or "log".',
    );
  const calls = parseWith(vcrCalls, { value: root[key], place: place.at(key) });
  const endless = calls.findIndex((call) => tryStringify(call) === undefined);
  if (endless >= 0) throw place.at(key, endless).error("this call holds itself, or nests too deeply. Remove it.");
  return calls.map(fromVcr);
}

function parse(text: string, place: Place): unknown {
  const rubyBinary = { tag: "!binary", resolve: (base64: string) => Buffer.from(base64, "base64") };
  try {
    return (
      tryParseJson(text) ??
      lazy("yaml").parse(text, { customTags: ["binary", rubyBinary], logLevel: "error", maxAliasCount: 10_000 })
    );
  } catch (error) {
    throw new UserError(`${place.source}: neither JSON nor YAML: ${messageOf(error).split("\n")[0]} Check the file.`);
  }
}

function fromVcr({ request, response }: v.InferOutput<typeof vcrCalls>[number]): CapturedCall {
  const responseHeaders = lowerCased(Object.entries(response.headers ?? {}));
  return {
    method: request.method.toUpperCase(),
    url: request.uri,
    headers: lowerCased(Object.entries(request.headers ?? {})),
    body: request.parsed_body === undefined ? vcrBytes(request.body) : Buffer.from(JSON.stringify(request.parsed_body)),
    status: response.status?.code ?? response.status_code ?? 0,
    responseHeaders,
    responseBody:
      response.parsed_body === undefined
        ? unpacked(vcrBytes(response.body ?? response.content), responseHeaders)
        : Buffer.from(JSON.stringify(response.parsed_body)),
  };
}

function vcrBytes(body: unknown): Buffer {
  if (typeof body === "string") return Buffer.from(body);
  if (body instanceof Uint8Array) return Buffer.from(body);
  if (!isObject(body)) return Buffer.alloc(0);
  return typeof body.base64_string === "string" ? Buffer.from(body.base64_string, "base64") : vcrBytes(body.string);
}

function unpacked(bytes: Buffer, headers: Record<string, string>): Buffer {
  try {
    return (
      DECOMPRESSORS.get(headers["content-encoding"] ?? "")?.(bytes, { maxOutputLength: MAX_UNPACKED_BYTES }) ?? bytes
    );
  } catch {
    // Both tools can unpack a body as they record, and leave its header as it was.
    return bytes;
  }
}

function fromHar({ request, response }: v.InferOutput<typeof harCalls>[number]): CapturedCall {
  const bytes = ({ text, encoding }: v.InferOutput<typeof harBody>): Buffer =>
    Buffer.from(text ?? "", encoding === "base64" ? "base64" : "utf8");
  const headers = (list: v.InferOutput<typeof harHeaders>): Record<string, string> =>
    lowerCased(list.map(({ name, value }) => [name, value]));
  return {
    method: request.method.toUpperCase(),
    url: request.url,
    headers: headers(request.headers),
    body: bytes(request.postData),
    status: response.status,
    responseHeaders: { "content-type": response.content.mimeType ?? "", ...headers(response.headers) },
    responseBody: bytes(response.content),
  };
}

function lowerCased(headers: [string, unknown][]): Record<string, string> {
  return Object.fromEntries(
    headers.map(([name, value]) => [
      name.toLowerCase(),
      [value]
        .flat()
        .map((each) => vcrBytes(typeof each === "number" ? String(each) : each).toString())
        .join(", "),
    ]),
  );
}
