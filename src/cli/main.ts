#!/usr/bin/env node
import { CommanderError } from "commander";
import { UserError } from "../support/UserError.js";
import { guardOutput } from "./guardOutput.js";
import { program } from "./program.js";

guardOutput();

try {
  await program(process.argv).parseAsync();
} catch (error) {
  if (error instanceof UserError) console.error(error.message);
  else if (!(error instanceof CommanderError)) throw error;
  process.exitCode = error instanceof CommanderError && error.exitCode === 0 ? 0 : 2;
}
