/**
 * Keep plain keys typed in `element` from Lab, where `x` would cut the cell. Saving and running still reach it.
 * Lab's bindings match the focused element itself, so that is where the attribute has to be before Lab looks.
 */
export function shieldKeys(element: HTMLElement): () => void {
  const decide = (event: KeyboardEvent) => {
    const { target } = event;
    if (!(target instanceof Element && element.contains(target))) return;
    const runs = event.key === "Enter" && event.shiftKey && !target.matches("textarea");
    const chord =
      (event.ctrlKey || event.metaKey) && (event.key === "s" || !target.matches("input, textarea"));
    target.toggleAttribute("data-lm-suppress-shortcuts", !runs && !chord);
  };
  window.addEventListener("keydown", decide, true);
  return () => window.removeEventListener("keydown", decide, true);
}
