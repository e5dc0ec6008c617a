/** What `vibenb/notebook/history/session.py` sends. */
import type { Notice, Segment, Status } from "../components/views";

/** Which runs are shown. Every request carries it, so a session remembers nothing of a view. */
export interface Span {
  suite: string | null;
  last: number | null;
  experiments: boolean;
}

/** A Vega-Lite specification, made by Altair. */
export type Spec = Record<string, unknown>;

export interface RunName {
  id: string;
  variant: string;
  time: string;
}

export interface RunRow extends RunName {
  /** What the charts call it. */
  number: number;
  status: Status;
  tally: string;
  rate: string;
  interval: string;
  whole: boolean;
  cost: string;
  latency: string;
  /** The note on a regression that began here, and whether that is still open. */
  regression: string;
  open: boolean;
  notes: string[];
}

export interface Edit {
  text: string;
  words?: Segment[];
}

export interface Regression {
  title: string;
  open: boolean;
  run: RunName;
  /** A line for each other regression. */
  others: string[];
  broke: string;
  since: string;
  edits: Edit[];
  commits: string;
  suite: string;
  case: string;
}

export interface HistoryView {
  span: Span;
  title: string;
  suites: string[];
  hasExperiments: boolean;
  facts: string[];
  notices: Notice[];
  latest: { status: Status | "info"; text: string } | null;
  empty: string;
  /** Newest first. */
  runs: RunRow[];
  regression: Regression | null;
  charts: { rate: Spec; cost: Spec | null; latency: Spec | null } | null;
}

export interface Extent {
  offset: number;
  size: number;
  total: number;
}

export interface Heat {
  spec: Spec;
  cases: Extent;
  runs: Extent;
  caption: string;
  notices: Notice[];
}

export interface RunView {
  edits: Edit[];
  facts: string[];
  /** Why it cannot be reviewed here; empty if it can. */
  missing: string;
}

/** A run to open, and the suite and case to open it at. */
export interface Opening {
  run: RunName;
  suite?: string;
  case?: string;
}
