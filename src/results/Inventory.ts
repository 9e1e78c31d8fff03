/** The kinds of test that a glob can find. */
export const FILE_COLUMNS = ["manual", "unit", "smoke", "interaction", "specs", "fixtures"] as const;

export type FileColumn = (typeof FILE_COLUMNS)[number];

export interface Evidence {
  /** From the config's folder. */
  file: string;
  /** Absent when it serves them all. */
  integration?: string;
}

export interface Found {
  evidence: Evidence[];
  /** The globs that were tried, for a gap to name. */
  globs: string[];
}

/** A row of the coverage matrix: a demo, or a feature of another group. */
export interface Feature {
  name: string;
  /** Absent for a demo. */
  group?: string;
  /** A demo's script, once it is written. */
  script?: string;
  /** The integrations that `tableread test` plays it on. */
  playedOn: string[];
  /** A column that does not apply is absent. */
  found: Partial<Record<FileColumn, Found>>;
  /** A command that runs this feature's tests in CI. False when CI does not apply. */
  ci?: string | false;
}

/** What tests a project has, as far as its files say. */
export interface Inventory {
  config: string;
  integrations: string[];
  representative?: string;
  features: Feature[];
}

/** Where a glob has its row's name. */
export const ROW_NAME = /\{(?:demo|feature)\}/g;
