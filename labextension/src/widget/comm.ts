/** A transport over an anywidget model, whose other end is `vibenb/notebook/widget.py`. */

import type { Kernel } from "@jupyterlab/services";
import type { OnStage, Pushed, Reply, Stage, Transport } from "../components/transport";
import type { RunView } from "../generated";

export interface Model {
  get(name: string): unknown;
  // biome-ignore lint/suspicious/noExplicitAny: each event has its own arguments.
  on(event: string, listener: (...values: any[]) => void): void;
  off(event: string, listener: (...values: never[]) => void): void;
  send(content: unknown): void;
  /** Only Lab's and Notebook's manager knows its kernel. */
  widget_manager: { kernel?: Kernel.IKernelConnection | null };
}

const PATIENCE_MS = 4000;
const GONE = "The kernel that showed this has stopped. Everything up to then is on disk.";
const SILENT = "The kernel has not answered yet. It is busy, or it has stopped.";

/** `release` stops listening. `advice` says how to carry on once the kernel is gone. */
export function overComm(model: Model, advice: () => string): Transport & { release(): void } {
  const waiting = new Map<string, { settle(reply: Reply): void; onStage?: OnStage; timer: number }>();
  const listeners = new Set<(pushed: Pushed) => void>();
  // Several views and browser tabs hear every reply.
  const prefix = Math.random().toString(36).slice(2);
  let sent = 0;
  let closed: string | undefined;

  const push = (pushed: Pushed) => {
    for (const listener of listeners) listener(pushed);
  };
  const snapshot = (): RunView => JSON.parse(model.get("snapshot") as string);
  const onSnapshot = () => push({ event: "changed", view: snapshot() });
  const onMessage = ({ id, reply, stage }: { id: string; reply?: Reply; stage?: Stage }) => {
    const request = waiting.get(id);
    if (!request) return;
    clearTimeout(request.timer);
    push({ event: "stalled", reason: undefined });
    if (stage) request.onStage?.(stage);
    if (!reply) return;
    waiting.delete(id);
    request.settle(reply);
  };
  const onClose = () => {
    closed = `${GONE} ${advice()}`;
    push({ event: "closed", reason: closed });
    for (const { settle, timer } of waiting.values()) {
      clearTimeout(timer);
      settle({ error: "That was not confirmed by the kernel." });
    }
    waiting.clear();
  };
  // A kernel that is shut down, and not restarted, closes no comm.
  const { kernel } = model.widget_manager;
  const isGone = () => kernel === null || kernel?.isDisposed || kernel?.status === "dead";
  const watch = setInterval(() => !closed && isGone() && onClose(), 500);
  const events = Object.entries({
    "change:snapshot": onSnapshot,
    "msg:custom": onMessage,
    comm_live_update: onClose,
  });
  for (const [event, listener] of events) model.on(event, listener);

  return {
    request: (request, onStage) =>
      new Promise((settle) => {
        if (!closed && isGone()) onClose();
        if (closed) return settle({ error: closed });
        const id = `${prefix}${sent++}`;
        const timer = setTimeout(
          () => push({ event: "stalled", reason: `${SILENT} ${advice()}` }),
          PATIENCE_MS,
        );
        waiting.set(id, { settle, onStage, timer });
        model.send({ id, request });
      }),
    subscribe(listener) {
      listeners.add(listener);
      // The state may come from a saved notebook, so it offers nothing until the kernel has answered.
      listener({ event: "changed", view: { ...snapshot(), editable: false, commands: [], newer: null } });
      if (closed) listener({ event: "closed", reason: closed });
      return () => listeners.delete(listener);
    },
    release() {
      clearInterval(watch);
      for (const [event, listener] of events) model.off(event, listener);
    },
  };
}
