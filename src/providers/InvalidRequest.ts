import type { Failure } from "../conversation/Reply.js";

/** A request that the real provider always refuses, in words close to the provider's own. */
export class InvalidRequest extends Error {
  readonly failure: Failure;

  constructor(message: string, details: Partial<Omit<Failure, "message">> = {}) {
    super(message);
    this.failure = { status: 400, message, ...details };
  }
}
