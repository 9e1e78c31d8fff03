import { codeOf, messageOf } from "../support/UserError.js";

/** A write that fails must not end the command in a stack trace, or skip its clean-up. */
export function guardOutput(): void {
  // Past `ulimit -f` a write should fail. With no listener of ours, a library's exit hook dies of the signal.
  process.on("SIGXFSZ", () => undefined);

  let lost = false;
  for (const stream of [process.stdout, process.stderr]) {
    stream.on("error", (error) => {
      // The reader has left, as in `tableread test | head`.
      if (lost || codeOf(error) === "EPIPE" || codeOf(error) === "EIO") return;
      lost = true;
      console.error(`Cannot write the output: ${messageOf(error)}. Free some space, or send it elsewhere.`);
      process.on("exit", () => (process.exitCode ||= 2));
    });
  }
}
