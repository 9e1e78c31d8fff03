import { AsyncLocalStorage } from "node:async_hooks";
import { processWide } from "../../support/processWide.js";

/** Set while a tool that is being recorded runs. Replay skips its body, so the calls that it makes are not recorded. */
export const insideRecordedTool = processWide("insideRecordedTool", () => new AsyncLocalStorage<true>());
