import type { Chaos } from "../fixtures/Delivery.js";
import type { Matching } from "../fixtures/resolve.js";

/** How requests are answered. A scope may have its own. */
export interface AnswerSettings {
  /** The source of every id, timestamp and roll of the dice. Default 0. */
  seed?: number;
  /** `aimock` chooses among fixtures as aimock 1.44 does. */
  matching?: Matching;
  /** Sends even replies that no model could send. */
  unchecked?: boolean;
  // Defaults for the fixture options of the same names.
  chunkSize?: number;
  latency?: number;
  replaySpeed?: number;
  chaos?: Chaos;
}

export interface MockSettings extends AnswerSettings {
  /** The journal's budget for request bodies. Default 128 MiB. */
  journalBytes?: number;
  /** A limit on its entries too. Default: none. */
  journalMax?: number;
  /** How many scopes that only requests have named are kept. Default 10,000. */
  maxScopes?: number;
  /** Names besides loopback that may stand in Host and Origin. */
  allowHosts?: string[];
}
