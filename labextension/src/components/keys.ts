/** A key presses the control that names it in `aria-keyshortcuts`, so it does just what a click would. */

export const KEYS: [string, string][] = [
  ["j k", "Next and previous case or group"],
  ["n p", "Next and previous difference"],
  ["a", "Accept the difference or group into the golden"],
  ["x", "Keep the golden's value"],
  ["e", "Edit the value by hand"],
  ["r", "Make a rule"],
  ["b", "Bless this output, and go to the next case"],
  ["s", "Next sample of the case"],
  ["y w", "Agree with the judge, or say that it is wrong"],
  ["o", "Show the cases of a group"],
  ["u", "Undo"],
  ["/", "Search"],
  ["c g v", "Cases, grouped differences, compare"],
  ["d", "Compare: only disagreements"],
  ["1 2 3", "Compare: bless that column"],
  ["Esc", "Cancel"],
];

export function handleKeys(root: HTMLElement): () => void {
  let focused: Element | null = null;
  const remember = (event: FocusEvent) => {
    focused = event.target as Element;
  };
  const press = (event: KeyboardEvent) => {
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    const typing = (event.target as Element).matches("input:not([type=checkbox]), textarea, select");
    if (typing && event.key !== "Escape") return;
    if (typing) root.focus({ preventScroll: true });
    const controls = root.querySelectorAll<HTMLElement>(`[aria-keyshortcuts~="${CSS.escape(event.key)}"]`);
    const control = controls[controls.length - 1];
    if (!control) return;
    event.preventDefault();
    if (event.repeat && !control.matches("[data-repeats]")) return;
    if (control.matches("input[type=search]")) control.focus();
    else control.click();
  };
  // When the focused control goes away, the next key must still come here and not to the page around us.
  const observer = new MutationObserver(() => {
    if (focused && !focused.isConnected) {
      focused = null;
      if (document.activeElement === document.body) root.focus({ preventScroll: true });
    }
  });
  root.tabIndex = 0;
  root.role = "group";
  root.ariaLabel = "Review of a run. Press ? for keys.";
  root.addEventListener("keydown", press);
  root.addEventListener("focusin", remember);
  observer.observe(root, { childList: true, subtree: true });
  return () => {
    observer.disconnect();
    root.removeEventListener("keydown", press);
    root.removeEventListener("focusin", remember);
  };
}
