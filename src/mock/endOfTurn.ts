// Not the global, which a test's fake timers replace.
import { setImmediate } from "node:timers/promises";

let ending: Promise<void> | undefined;

/**
 * Resolves, in the order of the calls, once this turn of the event loop has read every socket. Requests that came
 * together then go through each stage together, which costs less than reading, answering and writing one by one.
 */
export function endOfTurn(): Promise<void> {
  return (ending ??= setImmediate().then(() => (ending = undefined)));
}
