import { endOfTurn } from "../mock/endOfTurn.js";

const LOG_LEVELS = ["silent", "warn", "info", "debug"] as const;

export type LogLevel = (typeof LOG_LEVELS)[number];

/** Warnings go to stderr. The other lines of one turn of the event loop go to stdout in one write. */
export function serverLog(shown: LogLevel): (level: LogLevel, text: () => string) => void {
  let waiting = "";
  const flush = (): void => {
    if (waiting) process.stdout.write(waiting);
    waiting = "";
  };
  process.on("exit", flush);
  return (level, text) => {
    if (LOG_LEVELS.indexOf(level) > LOG_LEVELS.indexOf(shown)) return;
    if (level === "warn") {
      flush();
      process.stderr.write(`${text()}\n`);
    } else {
      if (!waiting) void endOfTurn().then(flush);
      waiting += `${text()}\n`;
    }
  };
}
