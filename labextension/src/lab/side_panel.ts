/** The side panel: it keeps up with one project, and `drawing/Panel.tsx` draws it. */

import { PathExt } from "@jupyterlab/coreutils";
import type { Message } from "@lumino/messaging";
import { Widget } from "@lumino/widgets";
import type { PanelView } from "../generated";
import { type Bundles, bundle } from "./bundles";
import { whileVisible } from "./following";
import { icon } from "./icon";
import type { Links } from "./links";
import { get, reason } from "./server";

export class SidePanel extends Widget {
  private folder = "";
  private project?: PanelView;
  private failed = false;
  private requests = 0;
  private loading?: Promise<void>;

  constructor(private readonly links: Omit<Links, "refresh">) {
    super();
    this.id = "vibenb-panel";
    this.title.icon = icon;
    this.title.caption = "Vibecheck";
    this.node.tabIndex = -1;
    this.node.style.cssText += "min-width: var(--jp-sidebar-min-width); background: var(--jp-layout-color1)";
    void whileVisible(this, () => this.look());
    // Ahead of the first click, since adding styles makes the browser lay out all of Lab again.
    bundle("lab").then((drawing) => this.project || this.failed || this.paint(drawing, undefined), reason);
  }

  follow(folder: string): void {
    if (folder === this.folder) return;
    this.folder = folder;
    this.project = undefined;
    this.refresh();
  }

  /** Going to a file of the project that is shown keeps the whole of it, though its folder has a store of its own. */
  async followDocument(path: string): Promise<void> {
    await this.loading;
    const within = (folder: string) => !folder || path.startsWith(`${folder}/`);
    const { project } = this;
    const mayHoldOthers =
      /\.(ipynb|ya?ml)$/.test(path) && !project?.suites.some(({ store }) => within(store));
    if (!project?.suites.length || !within(project.folder) || mayHoldOthers)
      this.follow(PathExt.dirname(path));
  }

  refresh(): void {
    if (this.isVisible) void this.load();
  }

  /** The project as it is now. */
  async current(): Promise<PanelView | undefined> {
    for (let awaited = this.load(); ; awaited = this.loading as Promise<void>) {
      await awaited;
      if (awaited === this.loading) return this.project;
    }
  }

  protected override onAfterShow(_: Message): void {
    void this.load();
  }

  protected override onActivateRequest(_: Message): void {
    this.node.focus();
  }

  private async look(): Promise<void> {
    await this.loading;
    const { project } = this;
    const now = project && (await get<string>("revision", { path: this.folder }).catch(() => undefined));
    if (this.failed || (project === this.project && now !== project?.revision)) await this.load();
    if (this.failed) throw new Error("The project could not be read.");
  }

  private load(): Promise<void> {
    this.loading = this.draw(++this.requests);
    return this.loading;
  }

  private async draw(request: number): Promise<void> {
    const [drawing, found] = await Promise.allSettled([
      bundle("lab"),
      get<PanelView>("panel", { path: this.folder }),
    ]);
    if (request !== this.requests) return;
    this.project = found.status === "fulfilled" ? found.value : undefined;
    this.failed = found.status === "rejected" || drawing.status === "rejected";
    if (drawing.status === "rejected") {
      this.node.textContent = reason(drawing.reason);
      return;
    }
    this.paint(drawing.value, found.status === "fulfilled" ? found.value : reason(found.reason));
  }

  private paint(drawing: Bundles["lab"], state: PanelView | string | undefined): void {
    drawing.drawPanel(this.node, state, { ...this.links, refresh: () => this.refresh() });
  }
}
