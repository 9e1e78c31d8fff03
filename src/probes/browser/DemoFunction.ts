import type { Page } from "playwright-core";

export interface DemoStage {
  /** Open at the driver's path, in a fresh context. */
  page: Page;
  /** The app's origin. */
  url: string;
  traceId: string;
  /** Types a line and sends it with the integration's selectors. It does not wait for the answer. */
  send: (line: string) => Promise<void>;
  signal: AbortSignal;
}

/** The default export of a demo in code. It plays the user, and throws to fail. */
export type DemoFunction = (stage: DemoStage) => Promise<void>;
