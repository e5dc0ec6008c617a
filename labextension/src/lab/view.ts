/** A review, comparison or history in the main area: the widget's components, answered by the server. */
import type { Message } from "@lumino/messaging";
import { Widget } from "@lumino/widgets";
import type { Pushed, Reply, Request, Transport } from "../components/transport";
import { bundle } from "./bundles";
import { whileVisible } from "./following";
import { post, reason, remove, revision } from "./server";
import type { Opened, Target } from "./target";

export class View extends Widget {
  private opened?: Opened;
  private listeners = new Set<(pushed: Pushed) => void>();
  private erase?: () => void;
  private openings = 0;

  constructor(public target: Target) {
    super();
    this.node.tabIndex = -1;
    this.retarget(target);
    void whileVisible(this, () => this.look());
  }

  retarget(target: Target): void {
    this.target = target;
    this.open(++this.openings).catch((error) => {
      this.release();
      this.node.textContent = reason(error);
    });
  }

  override dispose(): void {
    this.openings++;
    this.release();
    super.dispose();
  }

  /** Keys go to the review at once. */
  protected override onActivateRequest(_?: Message): void {
    (this.node.querySelector<HTMLElement>(".vn-tab-body") ?? this.node).focus({ preventScroll: true });
  }

  private async open(opening: number): Promise<void> {
    const { target } = this;
    const [{ drawTab }, charts, opened] = await Promise.all([
      bundle("lab"),
      target.kind === "history" ? bundle("history") : undefined,
      post<Opened>("views", target).catch(reason),
    ]);
    if (opening !== this.openings) return close(opened);
    const focused = this.node.contains(document.activeElement);
    this.release();
    this.opened = typeof opened === "string" ? undefined : opened;
    this.erase = drawTab(this.node, {
      target,
      opened,
      transport: this.transport(),
      mountHistory: charts?.mountHistory,
      retarget: (next) => this.retarget(next),
    });
    if (focused) this.onActivateRequest();
  }

  private release(): void {
    this.erase?.();
    close(this.opened);
    this.erase = this.opened = undefined;
  }

  private transport(): Transport {
    const { opened, listeners } = this;
    return {
      request: (request) => this.ask(opened, request),
      subscribe(listener) {
        listeners.add(listener);
        return () => listeners.delete(listener);
      },
    };
  }

  /** A request is never sent again by itself: what it would act on may not be what was shown. */
  private async ask(opened: Opened | undefined, request: Request): Promise<Reply> {
    const reply = await post<Reply | null>(`views/${opened?.view}`, request);
    if (reply) return reply;
    if (opened === this.opened) this.retarget(this.target);
    return { error: "The server had closed this view, so nothing was changed." };
  }

  /** Keep up with the store. */
  private async look(): Promise<void> {
    const { opened, target } = this;
    const now = opened && (await revision([target.path]));
    if (!now || now === opened.revision || opened !== this.opened) return;
    opened.revision = now;
    for (const listener of this.listeners) listener({ event: "changed" });
  }
}

function close(opened: Opened | string | undefined): void {
  if (typeof opened === "object") void remove(`views/${opened.view}`).catch(reason);
}
