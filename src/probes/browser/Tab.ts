import { mkdtemp, readFile, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import path from "node:path";
import { setTimeout as delay } from "node:timers/promises";
import type { Browser, Page } from "playwright-core";
import type { CaseFiles } from "../../results/RunEvent.js";
import type { Traffic } from "./Traffic.js";

/** A frozen page answers nothing, and must not hold up the run. */
const CAPTURE_MS = 10_000;
const MAX_ERRORS = 200;

/** A page in a context of its own, recorded in case it fails. */
export class Tab {
  readonly errors: string[] = [];
  hasThrown = false;

  private constructor(
    readonly page: Page,
    readonly traffic: Traffic,
  ) {
    page.on("pageerror", (error) => {
      this.hasThrown = true;
      this.note(`uncaught ${error.name}: ${error.message}`);
    });
    page.on("console", (message) => {
      if (message.type() === "error" && !message.location().url.includes("/favicon.ico")) this.note(message.text());
    });
  }

  static async open(browser: Browser, traffic: Traffic, baseURL: string): Promise<Tab> {
    // A service worker would carry requests past the trace.
    const context = await browser.newContext({ baseURL, serviceWorkers: "block", reducedMotion: "reduce" });
    await context.tracing.start({ snapshots: true });
    await traffic.watch(context);
    return new Tab(await context.newPage(), traffic);
  }

  async close(failed: boolean): Promise<CaseFiles> {
    const files: CaseFiles = {};
    const keep = async (name: string, capture: Promise<string | Uint8Array>): Promise<void> => {
      const content = await orNothing(capture);
      if (content !== undefined) files[name] = content;
    };
    await orNothing(this.traffic.bodiesRead());
    if (failed) {
      files["console.log"] = this.errors.map((line) => `${line}\n`).join("");
      await Promise.all([
        keep("dom.html", this.page.content()),
        keep("screenshot.png", this.page.screenshot({ fullPage: true })),
      ]);
      await keep("trace.zip", this.trace());
    }
    await orNothing(this.page.context().close());
    return files;
  }

  private note(error: string): void {
    if (this.errors.length < MAX_ERRORS) this.errors.push(error);
  }

  private async trace(): Promise<Uint8Array> {
    const folder = await mkdtemp(path.join(tmpdir(), "tableread-trace-"));
    try {
      const file = path.join(folder, "trace.zip");
      await this.page.context().tracing.stop({ path: file });
      return await readFile(file);
    } finally {
      await rm(folder, { recursive: true, force: true });
    }
  }
}

function orNothing<Value>(work: Promise<Value>): Promise<Value | undefined> {
  return Promise.race([work.catch(() => undefined), delay(CAPTURE_MS, undefined, { ref: false })]);
}
