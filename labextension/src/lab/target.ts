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

export interface Opened {
  view: string;
  revision: string;
  /** The ids of the runs that it shows, the point of reference first. */
  runs: string[];
  /** The suite's stored runs, newest first. */
  choices: { id: string; label: string }[];
}
