/** What `vibenb/notebook/server/panel.py` sends, and what the panel can ask of JupyterLab. */
import type { Status } from "../../components/views";
import type { Target } from "../target";

export interface PastRun {
  id: string;
  started: string;
  status: Status;
  tally: string;
  /** The share of its cases that passed. */
  passed: number;
}

export interface Waiting {
  case: string;
  run: string;
  status: Status;
  detail: string;
}

export interface Suite {
  id: string;
  store: string;
  /** Empty for a suite that no saved file defines. */
  file: string;
  /** What runs it in a terminal, in its file's folder. Empty for a cell. */
  command: string;
  last: PastRun | null;
  trend: PastRun[];
  goldens: number;
  /** How many of the last run's cases must be run again before they say anything. */
  outdated: number;
  /** How many cases await review. `queue` has the first of them. */
  waiting: number;
  queue: Waiting[];
}

export interface Project {
  name: string;
  folder: string;
  revision: string;
  suites: Suite[];
  problems: string[];
}

export interface Links {
  open(target: Target): void;
  jump(suite: Suite): void;
  run(suite: Suite): void;
  newNotebook(): void;
  refresh(): void;
}
