import type { Widget } from "@lumino/widgets";

const LONGEST_PAUSE_MS = 10_000;
const AFTER_FAILURE_MS = 2000;

/** Call `look` about once a second while the widget is in sight; less often if it is slow, or fails. */
export async function whileVisible(widget: Widget, look: () => Promise<void>): Promise<void> {
  for (let pause = 1000; !widget.isDisposed; ) {
    await new Promise((wake) => setTimeout(wake, pause));
    const started = performance.now();
    try {
      if (widget.isVisible && !document.hidden) await look();
      pause = 1000;
    } catch {
      pause = AFTER_FAILURE_MS;
    }
    pause = Math.min(LONGEST_PAUSE_MS, pause + 2 * (performance.now() - started));
  }
}
