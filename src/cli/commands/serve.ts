import { once } from "node:events";
import { existsSync } from "node:fs";
import { loadLibrary } from "../../fixtures/loadLibrary.js";
import { describeVisit } from "../../mock/describeVisit.js";
import { listen } from "../../mock/listen.js";
import { MockState } from "../../mock/MockState.js";
import { count } from "../../support/wording.js";
import { interruption } from "../interruption.js";

export interface ServeFlags {
  fixtures?: string[];
  port: number;
  host: string;
  seed: number;
  logLevel: "silent" | "warn" | "info" | "debug";
}

export async function serve(flags: ServeFlags): Promise<void> {
  const { logLevel } = flags;
  const library = await loadLibrary(flags.fixtures ?? ["fixtures"].filter((folder) => existsSync(folder)));
  const state = new MockState(library, flags);
  const listener = await listen(state, flags);
  const interrupt = interruption();

  const talkative = logLevel === "info" || logLevel === "debug";
  if (talkative) {
    console.log(
      `tableread is listening on ${listener.url} with ${count(library.fixtures.length, "fixture")} and ${count(library.scripts.length, "script")}`,
    );
    console.log(`  OPENAI_BASE_URL=${listener.url}/v1\n  ANTHROPIC_BASE_URL=${listener.url}`);
  }
  state.on("finished", (visit) => {
    if (visit.problem && logLevel !== "silent") console.error(describeVisit(visit));
    else if (talkative) console.log(state.redactor.text(describeVisit(visit)));
    if (logLevel === "debug") console.log(JSON.stringify(state.journal.show(visit).body));
  });

  await once(interrupt, "abort");
  await listener.close();
}
