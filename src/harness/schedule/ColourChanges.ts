import type { Board, PastResult } from "../../results/Board.js";
import type { CellKey } from "../../results/history/History.js";

export interface ColourChange extends CellKey, Pick<PastResult, "runId" | "time" | "diagnosis"> {
  /** Null for a cell's first result. */
  from: PastResult["colour"] | null;
  to: PastResult["colour"];
  flaky: boolean;
}

/** Finds the results, new since the last look, whose colour is not that of the result before. */
export class ColourChanges {
  private readonly latest = new Map<string, string>();
  private readonly since = new Date().toISOString();

  take({ cells, underWay }: Board): ColourChange[] {
    return cells.flatMap(({ integration, demo, state, history }) => {
      const id = `${integration}.${demo}`;
      // A run that is under way may yet be killed, and its results dropped.
      const settled = history.filter(({ runId }) => !underWay.some((run) => run.runId === runId));
      const seen = settled.findIndex(({ runId }) => runId === this.latest.get(id));
      const last = settled.at(-1);
      if (last) this.latest.set(id, last.runId);
      return settled.flatMap(({ colour, runId, time, diagnosis }, index) => {
        const from = settled[index - 1]?.colour ?? null;
        // A first result is news only when it is red.
        if (index <= seen || time < this.since || colour === (from ?? "green")) return [];
        return { integration, demo, from, to: colour, flaky: state === "flaky", diagnosis, runId, time };
      });
    });
  }
}
