import type { Widget } from "@lumino/widgets";

const LONGEST_PAUSE_MS = 10_000;

/** Call `look` about once a second while the widget is in sight; less often if it is slow, or fails. */
export async function whileVisible(widget: Widget, look: () => Promise<void>): Promise<void> {
  for (let pause = 1000; !widget.isDisposed; ) {
    await new Promise((wake) => setTimeout(wake, pause));
    const started = performance.now();
    try {
      if (widget.isVisible && !document.hidden) await look();
      pause = Math.min(LONGEST_PAUSE_MS, 1000 + 2 * (performance.now() - started));
    } catch {
      pause = LONGEST_PAUSE_MS;
    }
  }
}
