/** In nanoseconds. Never zero, because clients divide by a duration to show a speed. */
export const STEP_DURATION = 1_000_000;

/** The last second of the year 9999, past which RFC 3339 has no form. */
const LAST_SECOND = 253_402_300_799;

export function timestamp(seconds: number): string {
  return new Date(Math.min(seconds, LAST_SECOND) * 1000).toISOString();
}
