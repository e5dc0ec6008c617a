/** What `vibenb/reports/views` sends. Every verdict, diff, statistic and sentence is made there. */

export type Status =
  "failed" | "regressed" | "error" | "unsettled" | "unreviewed" | "outdated" | "passed" | "pending";

export interface Notice {
  level: "info" | "warning" | "error";
  text: string;
}

export interface Query {
  status: string;
  tag: string;
  check: string;
  text: string;
  group: string;
  sort: string;
}

export const NO_FILTER: Query = { status: "", tag: "", check: "", text: "", group: "", sort: "status" };

/** Something that can be done to the whole run. */
export interface Command {
  ask: string;
  label: string;
  hint: string;
  primary?: boolean;
}

export interface Step {
  step: string;
  description: string;
}

export interface Overview {
  id: string;
  title: string;
  started: string;
  labels: string[];
  notices: Notice[];
  progress: { done: number; total: number } | null;
  parts: { name: string; status: Status; tally: string }[];
  /** Whether the selected part has others to be compared with. */
  compares: boolean;
  editable: boolean;
  commands: Command[];
  undo: Step | null;
  redo: Step | null;
  /** When a newer run of the suite was started, if there is one. */
  newer: string | null;
}

export interface Summary {
  status: Status;
  tally: string;
  facts: string[];
  notices: Notice[];
  counts: { status: Status; word: string; count: number }[];
  tags: string[];
  checks: string[];
  hasGoldens: boolean;
}

export interface CaseRow {
  index: number;
  id: string;
  label: string;
  status: Status;
  word: string;
  reason: string;
  measure: string;
  /** What the reviewer has said of it, such as `2 kept`. */
  marks: string[];
}

export interface Page<Row> {
  rows: Row[];
  offset: number;
  size: number;
  total: number;
}

export interface View extends Overview {
  /** Changes when a verdict does, or what Undo would take back. A report has none. */
  state?: string;
  summary: Summary | null;
  page: Page<CaseRow> & { blessable: number };
}

export type Segment = ["same" | "missing" | "new", string];

export interface DiffRow {
  id: string;
  depth: number;
  label: string;
  path: string;
  status: "same" | "changed" | "missing" | "new" | "moved" | "tolerated" | "ignored";
  golden?: string;
  output?: string;
  difference?: string;
  words?: Segment[];
  section?: string;
  folded?: number;
  expandable?: boolean;
  noisy?: boolean;
}

export interface Offer {
  label: string;
  path: string;
  /** JSON text, so that large integers survive. */
  rule: string;
  ownCase: boolean;
}

export interface Edit {
  text: string;
  json: boolean;
}

export interface Editing {
  golden: Edit | null;
  output: Edit | null;
  /** Where the value is in the golden; null for one that only the output has. */
  steps: (string | number)[] | null;
}

export interface Labelling {
  agrees: boolean | null;
  reason: string;
  example: boolean;
  rates: string;
}

export interface CheckView {
  description: string;
  status: Status;
  word: string;
  passes: string;
  baseline: string;
  passed: boolean | null;
  detail: string;
  reasoning: string;
  scores: string[];
  raw: string;
  labelling: Labelling | null;
}

export interface Passage {
  name: string;
  text: string;
}

export interface SampleView {
  repeat: number;
  facts: string[];
  problem: string;
  traceback: string;
  output: string | null;
  clipped: boolean;
  thinking: string;
  meta: Passage[];
  diff: { rows: DiffRow[]; summary: string; differences: number; kept: string[]; against: string } | null;
  blessable: boolean;
  /** There is a golden to edit, and parts of the answer may go into it. */
  usable: boolean;
  /** False where only a judge would read the golden. */
  needsGolden: boolean;
  takesRules: boolean;
}

export interface CaseView {
  index: number;
  id: string;
  status: Status;
  word: string;
  tags: string[];
  stamp: string;
  input: Passage[];
  notices: Notice[];
  checks: CheckView[];
  answers: { repeat: number; label: string; status: Status }[];
  sample: SampleView | null;
  noise: { pattern: string; values: string[]; offers: Offer[] }[];
}

export interface Change {
  title: string;
  verdict: Notice;
  rows: { id: string; status: Status; word: string; reason: string; counts: number[] }[];
  sweepable: boolean;
  risky: boolean;
}

/** What came of an action: it is done, or it waits for the answer to a question. */
export type Done = { message: string } | { question: string; answer: string };
