import { setImmediate as nextTurn, setTimeout as delay } from "node:timers/promises";
import { prefixFor } from "../mock/address.js";
import { describeVisit } from "../mock/describeVisit.js";
import { listen, type Listener } from "../mock/listen.js";
import { MockState } from "../mock/MockState.js";
import { diagnosis, type Diagnosis } from "../results/CaseResult.js";
import { LogBuffer } from "../stack/LogBuffer.js";
import { ManagedProcess, runCommand, type ProcessOptions } from "../stack/ManagedProcess.js";
import { freePort } from "../stack/ports.js";
import { waitUntilReady } from "../stack/waitUntilReady.js";
import { duration, type Detail } from "../support/wording.js";
import { appEnvironment } from "./appEnvironment.js";
import type { Integration, Project } from "./config/Project.js";

const DEFAULT_READY_MS = 60_000;
const MAX_DRAIN_TURNS = 50;
const EVIDENCE_LINES = 12;
const EVIDENCE_WIDTH = 300;

export interface RunningApp {
  origin: string;
  env: NodeJS.ProcessEnv;
}

/** The app could not be brought up. */
export class StartFailure extends Error {
  constructor(readonly why: Diagnosis) {
    super(why.message);
  }
}

/** One integration's app and its private mock. */
export class Stack {
  readonly mock: MockState;
  private listener?: Listener;
  private process?: ManagedProcess;
  private app?: RunningApp;
  private built = false;
  private failure?: StartFailure;
  private log = new LogBuffer();
  private recent: string[] = [];
  private linesRead = 0;

  constructor(
    project: Project,
    readonly integration: Integration,
  ) {
    this.mock = new MockState(project.library, { seed: project.seed, matching: project.matching });
    this.mock.on("finished", (visit) => this.note("mock", describeVisit(visit)));
  }

  /** Starts the app unless it is running. An app that failed to start is not tried again for each cell. */
  async up(timeoutMs: number, cancel: AbortSignal): Promise<RunningApp> {
    if (this.failure) throw this.failure;
    if (this.app && !this.process?.exit) return this.app;
    const exit = this.app && (await this.appExit(0));
    await this.stopApp();
    if (exit)
      throw this.failed(
        "app-exited",
        `The app exited with ${exit} after it had answered the previous cell.`,
        "command",
        "see the end of that cell's part of server.log",
      );
    try {
      return (this.app = await this.start(timeoutMs, cancel));
    } catch (error) {
      if (error instanceof StartFailure) this.failure = error;
      throw error;
    }
  }

  async appExit(waitMs: number): Promise<string | undefined> {
    const app = this.process;
    if (app && waitMs > 0) await Promise.race([app.ended, delay(waitMs, undefined, { ref: false })]);
    return app?.exit && (await app.ended).how;
  }

  /** What the app printed just before it answered may still be in the pipe. */
  async drainOutput(): Promise<void> {
    for (let turn = 0, seen = -1; turn < MAX_DRAIN_TURNS && seen !== this.linesRead; turn++) {
      seen = this.linesRead;
      await nextTurn();
    }
  }

  note(from: "app" | "build" | "mock" | "probe", text: string): void {
    for (const line of text.split("\n")) this.log.add(`${from.padEnd(5)} ${line}`);
  }

  /** The log since the last call. */
  takeLog(): string[] {
    const lines = this.log.lines();
    this.log = new LogBuffer();
    this.recent = [];
    return lines;
  }

  /** The end of the app's own output, without the stack frames that would crowd out the error above them. */
  lastLines(): string[] {
    return [...this.recent];
  }

  async stopApp(): Promise<void> {
    await this.process?.stop();
    this.process = this.app = undefined;
  }

  async stop(): Promise<void> {
    await this.stopApp();
    await this.listener?.close();
  }

  private async start(timeoutMs: number, cancel: AbortSignal): Promise<RunningApp> {
    const { slug, build, command, ready, readyTimeout, place } = this.integration;
    this.listener ??= await listen(this.mock);
    const mockUrl = this.listener.url + prefixFor({ context: slug });
    const port = await freePort();
    const env = appEnvironment(this.integration.env, { slug, port, mockUrl });

    if (build && !this.built) {
      const { ok, how } = await runCommand(build, this.processOptions("build", env), cancel);
      cancel.throwIfAborted();
      if (!ok)
        throw this.failed(
          "build-failed",
          `The build ended with ${how}.`,
          "build",
          "mend the build; its output is in server.log",
        );
      this.built = true;
      this.recent = [];
    }

    const app = (this.process = new ManagedProcess(command, this.processOptions("app", env)));
    const limit = readyTimeout === undefined ? Math.min(DEFAULT_READY_MS, timeoutMs) : readyTimeout * 1000;
    const outcome = await waitUntilReady(app, { port, path: ready, timeoutMs: limit }, cancel);
    if (outcome.state === "ready") return { origin: outcome.origin, env };
    if (outcome.state === "exited") {
      const headline = `The app exited with ${(await app.ended).how} before it was ready.`;
      throw this.failed(
        "app-exited",
        headline,
        "command",
        "mend the command or the app; it must keep running and listen on $PORT",
      );
    }
    const next = `make the app listen on $PORT, or set ready and readyTimeout at ${place.toString()}`;
    throw this.failed(
      "app-not-ready",
      `The app was not ready after ${duration(limit)}: ${outcome.lastSeen}.`,
      "command",
      next,
    );
  }

  private processOptions(from: "app" | "build", env: NodeJS.ProcessEnv): ProcessOptions {
    const onLine = (line: string): void => {
      this.linesRead++;
      this.note(from, line);
      if (!line.trim() || /^\s+at .*(?:node:|node_modules)/.test(line)) return;
      this.recent.push(
        line.length > EVIDENCE_WIDTH ? `${line.slice(0, EVIDENCE_WIDTH).replace(/\S{1,200}$/, "")}…` : line,
      );
      if (this.recent.length > EVIDENCE_LINES) this.recent.shift();
    };
    return { cwd: this.integration.cwd, env, onLine };
  }

  private failed(code: Diagnosis["code"], headline: string, key: "build" | "command", next: string): StartFailure {
    const details: Detail[] = [
      [key, `${this.integration[key]}   (${this.integration.place.at(key).toString()})`],
      ["output", this.recent.join("\n") || "none"],
      ["next", next],
    ];
    return new StartFailure(diagnosis(code, headline, details));
  }
}
