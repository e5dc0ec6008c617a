/** A review, comparison or history in the main area: the widget's components, answered by the server. */

import type { Message } from "@lumino/messaging";
import { Widget } from "@lumino/widgets";
import type { OnStage, Pushed, Reply, Stage, Transport } from "../components/transport";
import type { OpenedTab, Request, TabState } from "../generated";
import { bundle } from "./bundles";
import type { Drawn } from "./drawing";
import { whileVisible } from "./following";
import type { Target } from "./links";
import { get, post, reason, remove } from "./server";

const FOLLOW_MS = 200;

export class View extends Widget {
  private opened?: OpenedTab;
  private listeners = new Set<(pushed: Pushed) => void>();
  private drawn?: Drawn;
  /** Why it could not be opened. */
  private failure = "";
  private openings = 0;
  /** The last of them that came to an end. */
  private settled = 0;

  constructor(public target: Target) {
    super();
    this.node.tabIndex = -1;
    this.retarget(target);
    void whileVisible(this, () => this.look());
  }

  retarget(target: Target): void {
    this.target = target;
    this.failure = "";
    void this.reopen(false);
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

  /** With the runs that are shown, though there may be newer ones by now. */
  private shownTarget(): Target {
    const runs = this.opened?.runs ?? [];
    return runs.length ? { ...this.target, run: runs.at(-1), against: runs.at(-2) ?? "" } : this.target;
  }

  private async reopen(same = true): Promise<void> {
    const opening = ++this.openings;
    await this.open(opening, same).catch((error) => {
      this.release();
      this.node.textContent = this.failure = reason(error);
    });
    this.settled = Math.max(this.settled, opening);
  }

  private async open(opening: number, same: boolean): Promise<void> {
    const target = same ? this.shownTarget() : this.target;
    const [{ drawTab }, charts, opened] = await Promise.all([
      bundle("lab"),
      target.kind === "history" ? bundle("history") : undefined,
      post<OpenedTab>("views", target).catch(reason),
    ]);
    if (opening !== this.openings) return close(opened);
    if (opened === this.failure) return;
    const focused = this.node.contains(document.activeElement);
    this.release();
    this.opened = typeof opened === "string" ? undefined : opened;
    this.failure = typeof opened === "string" ? opened : "";
    this.drawn = drawTab(this.node, {
      target,
      opened,
      transport: this.transport(),
      mountHistory: charts?.mountHistory,
      retarget: (next) => this.retarget(next),
    });
    if (focused) this.onActivateRequest();
  }

  private release(): void {
    this.drawn?.erase();
    close(this.opened);
    this.drawn = this.opened = undefined;
  }

  private transport(): Transport {
    const { opened, listeners } = this;
    return {
      request: (request, onStage) => followed(this.ask(opened, request), opened, onStage),
      subscribe(listener) {
        listeners.add(listener);
        return () => listeners.delete(listener);
      },
    };
  }

  /** A request is never sent again by itself: what it would act on may not be what was shown. */
  private async ask(opened: OpenedTab | undefined, request: Request): Promise<Reply> {
    if (request.ask === "open_newer" && this.target.suite) {
      this.retarget({ ...this.target, run: undefined, case: undefined }); // So that the Run list names it.
      return { result: { message: "" } };
    }
    const reply = await post<Reply | null>(`views/${opened?.view}`, request).catch((error) => {
      if (opened) opened.revision = ""; // So that it is drawn again once the server answers.
      throw error;
    });
    if (reply) return reply;
    if (opened === this.opened) void this.reopen();
    return { error: "This view had to be opened again, so nothing was changed." };
  }

  /** Keep up with the store, with a run file that is replaced, and with a server that is restarted. */
  private async look(): Promise<void> {
    const { opened, openings } = this;
    if (this.settled !== openings) return;
    const now = opened && (await get<TabState | null>(`views/${opened.view}/state`));
    if (openings !== this.openings || opened !== this.opened) return;
    if (now === null || this.failure) {
      await this.reopen();
      if (this.failure) throw new Error(this.failure);
    } else if (opened && now && now.revision !== opened.revision) {
      Object.assign(opened, now);
      this.drawn?.redraw();
      for (const listener of this.listeners) listener({ event: "changed" });
    }
  }
}

/** Until the reply comes, ask how far it is. A quick one is back before the first question. */
function followed(reply: Promise<Reply>, opened: OpenedTab | undefined, onStage?: OnStage): Promise<Reply> {
  let waiting = true;
  const follow = async () => {
    if (!waiting) return;
    const stage = await get<Stage | null>(`views/${opened?.view}/progress`).catch(() => null);
    if (waiting && stage) onStage?.(stage);
    setTimeout(follow, FOLLOW_MS);
  };
  if (onStage) setTimeout(follow, FOLLOW_MS);
  return reply.finally(() => {
    waiting = false;
  });
}

function close(opened: OpenedTab | string | undefined): void {
  if (typeof opened === "object") void remove(`views/${opened.view}`).catch(reason);
}
