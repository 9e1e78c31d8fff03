import { performance } from "node:perf_hooks";
import type { Codec } from "../../providers/Codec.js";
import type { Entry } from "../../recordings/Entry.js";
import type { MemoryRecorder } from "../../recordings/MemoryRecorder.js";
import type { Capture } from "../../samples/capture/Captures.js";
import { shownPath } from "../../support/Place.js";
import type { Redactor } from "../../support/Redactor.js";
import { messageOf } from "../../support/UserError.js";
import type { HttpResponse } from "../http.js";
import type { Visit } from "../JournalEntry.js";
import type { MockState } from "../MockState.js";
import { askUpstream } from "./askUpstream.js";
import { relay, type Relayed } from "./relay.js";
import { isStream, redactedBytes, toEntry, whyUnsaved, type RawAnswer } from "./toEntry.js";
import type { Upstream } from "./upstreams.js";

export interface Forwarding {
  state: MockState;
  upstream: Upstream;
  visit: Pick<Visit, "method" | "url" | "headers" | "bytes">;
  /** Redacted. */
  request: Entry["request"];
  codec: Codec | undefined;
  redactor: Redactor;
}

/** Sends a request on, relays the answer as it comes, and has it on disk before the client has the last byte. */
export async function forward(
  call: Forwarding & { visit: Visit },
  recorder: MemoryRecorder | undefined,
  response: HttpResponse,
): Promise<void> {
  const { state, visit, request, codec, redactor } = call;
  const gone = new AbortController();
  response.on("close", () => gone.abort());
  if (!state.open.has(visit)) gone.abort();
  let relayed: Relayed;
  try {
    relayed = await fetchAndCapture(
      call,
      gone.signal,
      (bytes) => void response.write(bytes),
      (status, headers) => {
        visit.status = status;
        response.writeHead(status, headers);
      },
    );
  } catch (error) {
    recorder?.skip(request, gone.signal.aborted ? "the client hung up" : "the upstream could not be reached");
    if (gone.signal.aborted) return;
    throw error;
  }

  const { answer, withheld } = relayed;
  const broken = relayed.broken && gone.signal.aborted ? "the client hung up" : relayed.broken;
  const entry = recorder && (broken ?? toEntry(request, answer, codec, redactor));
  visit.recording = `from ${call.upstream.url.origin}`;
  try {
    if (typeof entry === "string") recorder?.skip(request, entry);
    else if (entry) recorder?.save(entry);
    if (recorder)
      visit.recording += typeof entry === "string" ? `, not saved: ${entry}` : `, saved in ${shownPath(recorder.file)}`;
  } catch (error) {
    recorder?.skip(request, messageOf(error));
    visit.problem = { code: "bad_recording", message: messageOf(error) };
    state.scopes.get(visit.scope).report(visit.problem);
  }

  if (gone.signal.aborted) return;
  visit.sent = true;
  if (broken !== "the connection broke") return void response.end(withheld);
  visit.interrupted = true;
  response.write(withheld, () => response.destroy(new Error(broken)));
}

/** Makes the call, and keeps a streamed answer among the captures, whole or not. */
export async function fetchAndCapture(
  call: Forwarding,
  signal: AbortSignal,
  write: (bytes: Buffer) => void = () => undefined,
  begin: (status: number, headers: Record<string, string>) => void = () => undefined,
): Promise<Relayed & { capture?: Capture }> {
  const { state, upstream, visit, request, codec, redactor } = call;
  const began = performance.now();
  const answer = await askUpstream({
    upstream,
    method: visit.method,
    url: visit.url,
    headers: visit.headers,
    body: visit.bytes,
    env: state.realEnv,
    signal,
  });
  begin(answer.status, answer.headers);
  const isWhole = (sofar: RawAnswer): boolean =>
    codec !== undefined && whyUnsaved(sofar, request.path, codec) === undefined;
  const relayed = await relay(answer, { began, write, isWhole });

  const { status, headers } = relayed.answer;
  const bytes =
    status === 200 && isStream(answer, request.path)
      ? redactedBytes(relayed.answer, request.path, codec, redactor)
      : undefined;
  const { method, path, body } = request;
  return {
    ...relayed,
    capture:
      bytes &&
      state.captures.add({
        method,
        path,
        request: body,
        status,
        contentType: headers["content-type"] ?? "",
        bytes,
        dialect: codec?.api,
      }),
  };
}
