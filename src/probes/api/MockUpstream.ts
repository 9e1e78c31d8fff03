import type { ModelRequest } from "../../conversation/ModelRequest.js";

/** Where an answer stops: after so many pieces, or inside a character. */
export type Stop = { after: number } | { inside: string };

/** Our mock, as the upstream of the server under test. */
export interface MockUpstream {
  /** What it has got from the server so far. */
  requests(): ModelRequest[];
  /** Stops its next answer until that is released. */
  hold(stop: Stop): { arrived: Promise<unknown>; release(): void };
}
