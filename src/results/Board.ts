import type { CellState } from "./history/cellState.js";
import type { CellKey } from "./history/History.js";
import type { HistoryEntry } from "./history/HistoryEntry.js";
import type { Summary } from "./Summary.js";

/** One result of a cell. Its folder is absolute, and may have been deleted since. */
export type PastResult = Pick<HistoryEntry, "runId" | "folder" | "time" | "colour" | "diagnosis">;

export interface BoardCell extends CellKey {
  state: CellState;
  /** Its place in a run that is under way. */
  activity?: "waiting" | "running";
  /** Why it is flaky, stale or not run. */
  reason?: string;
  /** Oldest first. */
  history: PastResult[];
}

export interface RunUnderWay {
  runId: string;
  done: number;
  total: number;
}

/** Where every cell of a project stands. */
export interface Board {
  name: string;
  reference?: string;
  cells: BoardCell[];
  underWay: RunUnderWay[];
  lastRun?: Summary;
  /** What keeps the board from being whole or current. */
  problems: string[];
}

export interface ScheduleRow {
  command: string;
  cron: string;
  next?: string;
  activity?: "waiting" | "running";
  /** How its latest run ended. */
  outcome?: string;
}
