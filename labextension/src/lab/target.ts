/** What a tab of the main area shows. See `vibenb/notebook/server/views.py`. */
export type Target = {
  kind: "review" | "compare" | "history";
  /** A project's folder, or a run file. */
  path: string;
  suite?: string;
  run?: string;
  against?: string;
  /** The case to select. */
  case?: string;
};

/** What may change while a view is open. */
export interface ViewState {
  revision: string;
  /** The suite's stored runs, newest first. */
  choices: { id: string; label: string }[];
}

export interface Opened extends ViewState {
  view: string;
  /** Of a run file: whose goldens it is held to, if not those beside it. */
  notice: string;
  /** The ids of the runs that it shows, the point of reference first. */
  runs: string[];
}
