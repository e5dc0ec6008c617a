import type { Widget } from "@lumino/widgets";

/** Call `look` about once a second while the widget is in sight; on a store that is slow to scan, less often. */
export async function whileVisible(widget: Widget, look: () => Promise<void>): Promise<void> {
  for (let pause = 1000; !widget.isDisposed; ) {
    await new Promise((wake) => setTimeout(wake, pause));
    const started = performance.now();
    if (widget.isVisible && !document.hidden) await look();
    pause = Math.min(10_000, 1000 + 4 * (performance.now() - started));
  }
}
