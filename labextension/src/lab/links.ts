import type { OpenTab, PanelSuite } from "../generated";

/** What a tab of the main area shows, and the case to select. */
export type Target = Omit<OpenTab, "against"> & { against?: string; case?: string };

/** What the side panel can ask of JupyterLab. */
export interface Links {
  open(target: Target): void;
  jump(suite: PanelSuite): void;
  run(suite: PanelSuite): void;
  newNotebook(): void;
  refresh(): void;
}
