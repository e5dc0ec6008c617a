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

export interface RunRow {
  /** What the charts call it. */
  number: number;
  id: string;
  variant: string;
  time: string;
  status: Status;
  tally: string;
  rate: string;
  interval: string;
  whole: boolean;
  cost: string;
  latency: string;
  first: boolean;
  notes: string[];
}

export interface Edit {
  text: string;
  words?: Segment[];
}

export interface Regression {
  number: number;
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
  run: RunRow;
  suite?: string;
  case?: string;
}
