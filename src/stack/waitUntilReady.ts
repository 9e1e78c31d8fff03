import { setTimeout as delay } from "node:timers/promises";
import { messageOf } from "../support/UserError.js";
import type { ManagedProcess } from "./ManagedProcess.js";
import { listeningOrigin } from "./ports.js";

const POLL_MS = 15;

export interface Readiness {
  port: number;
  /** A path that answers below 400 once the app is ready. Without one, an open port is enough. */
  path?: string;
  timeoutMs: number;
}

export type ReadyOutcome =
  { state: "ready"; origin: string } | { state: "exited" } | { state: "late"; lastSeen: string };

/** Races readiness against an early exit and the time limit. */
export async function waitUntilReady(
  app: ManagedProcess,
  readiness: Readiness,
  cancel: AbortSignal,
): Promise<ReadyOutcome> {
  const { port, path, timeoutMs } = readiness;
  const stop = new AbortController();
  const timer = setTimeout(() => stop.abort(), timeoutMs);
  void app.ended.then(() => stop.abort());
  const signal = AbortSignal.any([cancel, stop.signal]);
  let lastSeen = `nothing listens on port ${port}`;
  try {
    while (!signal.aborted && !app.exit) {
      const origin = await listeningOrigin(port);
      const fault = origin && path ? await faultAt(origin, path, signal) : undefined;
      if (origin && !fault && !app.exit) return { state: "ready", origin };
      if (fault && (!signal.aborted || lastSeen.startsWith("nothing"))) lastSeen = fault;
      await delay(POLL_MS);
    }
  } finally {
    clearTimeout(timer);
  }
  cancel.throwIfAborted();
  return app.exit ? { state: "exited" } : { state: "late", lastSeen };
}

async function faultAt(origin: string, path: string, signal: AbortSignal): Promise<string | undefined> {
  try {
    const response = await fetch(origin + path, { signal: AbortSignal.any([signal]), redirect: "manual" });
    await response.body?.cancel();
    return response.status < 400 ? undefined : `GET ${path} answers ${response.status}`;
  } catch (error) {
    return `GET ${path} ${signal.aborted ? "gets no answer" : `fails: ${messageOf(error)}`}`;
  }
}
