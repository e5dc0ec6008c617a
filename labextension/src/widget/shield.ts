/**
 * Keep plain keys typed in `element` from Lab, where `x` would cut the cell. Saving and running still reach it,
 * and an Esc that cancelled nothing hands the keys back to the notebook.
 * Lab's bindings match the focused element itself, so that is where the attribute has to be before Lab looks.
 */
export function shieldKeys(element: HTMLElement): () => void {
  const decide = (event: KeyboardEvent) => {
    const { target } = event;
    if (!(target instanceof Element && element.contains(target))) return;
    const typing = target.matches("input, textarea");
    const runs = event.key === "Enter" && event.shiftKey && !target.closest("[data-editing]");
    const chord =
      (event.ctrlKey || event.metaKey) &&
      (event.key === "s" || !(typing || target.closest("[data-editing]")));
    target.toggleAttribute("data-lm-suppress-shortcuts", !runs && !chord);
  };
  const leave = (event: KeyboardEvent) => {
    if (event.key !== "Escape" || event.defaultPrevented || event.isComposing) return;
    (event.target as HTMLElement).blur();
    element.closest<HTMLElement>(".jp-Cell")?.focus({ preventScroll: true });
  };
  const listening = new AbortController();
  const { signal } = listening;
  window.addEventListener("keydown", decide, { capture: true, signal });
  // Lab cancels line breaks and undo in any text box of a cell, once it hears of them.
  element.addEventListener("beforeinput", (event) => event.stopPropagation(), { capture: true, signal });
  element.addEventListener("keydown", leave, { signal });
  return () => listening.abort();
}
