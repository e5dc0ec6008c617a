/**
 * Keep plain keys typed in `element` from Lab, where `x` would cut the cell. Saving and running still reach it.
 * Lab looks for the attribute while the event is on its way down, so it is set from the window.
 */
export function shieldKeys(element: HTMLElement): () => void {
  const decide = (event: KeyboardEvent) => {
    const typing = event.target instanceof HTMLTextAreaElement;
    const runs = event.key === "Enter" && event.shiftKey && !typing;
    const edits = typing || event.target instanceof HTMLInputElement;
    const forLab = runs || ((event.ctrlKey || event.metaKey) && (!edits || event.key === "s"));
    element.toggleAttribute("data-lm-suppress-shortcuts", !forLab);
  };
  window.addEventListener("keydown", decide, true);
  return () => window.removeEventListener("keydown", decide, true);
}
