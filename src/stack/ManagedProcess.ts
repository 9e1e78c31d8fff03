import { spawn, type ChildProcess } from "node:child_process";
import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { setTimeout as delay } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { forEachLine } from "./forEachLine.js";
import { endTree, treeOf, type ProcessTree } from "./processTree.js";

const REAPER = fileURLToPath(new URL("reaperMain.js", import.meta.url));
const DRAIN_MS = 500;

export interface ProcessOptions {
  cwd: string;
  env: NodeJS.ProcessEnv;
  onLine: (line: string) => void;
}

export interface Exit {
  ok: boolean;
  /** "exit code 1" or "signal SIGKILL". */
  how: string;
}

/** A shell command whose whole tree of processes ends with it, or with us. */
export class ManagedProcess {
  /** Resolves once the command has ended, its output is read and what it left behind is gone. */
  readonly ended: Promise<Exit>;
  /** Set the moment that the command itself ends. */
  exit?: Exit;
  private readonly tree?: ProcessTree;
  private ending?: Promise<void>;

  constructor(command: string, { cwd, env, onLine }: ProcessOptions) {
    const marker = `TABLEREAD_PROCESS_${randomBytes(8).toString("hex")}`;
    const child = spawn(command, {
      shell: true,
      detached: true,
      cwd,
      env: { ...env, [marker]: "1" },
      stdio: ["ignore", "pipe", "pipe"],
    });
    this.tree = child.pid === undefined ? undefined : treeOf(child.pid, marker);
    const reaper = this.tree && startReaper(this.tree);
    const drained = Promise.all([forEachLine(child.stdout, onLine), forEachLine(child.stderr, onLine)]);

    this.ended = exitOf(child).then(async (exit) => {
      this.exit = exit;
      await this.endTree();
      // A descendant that we could not find may hold the pipes open.
      await Promise.race([drained, delay(DRAIN_MS, undefined, { ref: false })]);
      child.stdout.destroy();
      child.stderr.destroy();
      if (reaper?.kill("SIGKILL")) await once(reaper, "exit");
      return exit;
    });
  }

  async stop(): Promise<void> {
    await this.endTree();
    await this.ended;
  }

  /** Once only: afterwards the group's id may belong to a stranger. */
  private async endTree(): Promise<void> {
    if (this.tree) await (this.ending ??= endTree(this.tree));
  }
}

/** Runs a command to its end, or until the signal. */
export async function runCommand(command: string, options: ProcessOptions, signal: AbortSignal): Promise<Exit> {
  signal.throwIfAborted();
  const running = new ManagedProcess(command, options);
  const stop = (): void => void running.stop();
  signal.addEventListener("abort", stop);
  return running.ended.finally(() => signal.removeEventListener("abort", stop));
}

function startReaper({ group, marker, started }: ProcessTree): ChildProcess {
  // It shares our stderr, so whoever waits for our output to close also waits for the clean-up.
  return spawn(process.execPath, [REAPER, String(group), marker, String(started)], {
    detached: true,
    env: {},
    stdio: ["pipe", "ignore", "inherit"],
  });
}

function exitOf(child: ChildProcess): Promise<Exit> {
  return new Promise((resolve) => {
    child.on("error", (error) => resolve({ ok: false, how: error.message }));
    child.on("exit", (code, signal) =>
      resolve({ ok: code === 0, how: signal ? `signal ${signal}` : `exit code ${code}` }),
    );
  });
}
