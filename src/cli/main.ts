#!/usr/bin/env node
import { CommanderError } from "commander";
import { codeOf, UserError } from "../support/UserError.js";
import { program } from "./program.js";

// `tableread test | head` must not end in a stack trace, or skip the clean-up.
for (const stream of [process.stdout, process.stderr]) {
  stream.on("error", (error) => {
    if (codeOf(error) !== "EPIPE" && codeOf(error) !== "EIO") throw error;
  });
}

try {
  await program(process.argv).parseAsync();
} catch (error) {
  if (error instanceof UserError) console.error(error.message);
  else if (!(error instanceof CommanderError)) throw error;
  process.exitCode = error instanceof CommanderError && error.exitCode === 0 ? 0 : 2;
}
