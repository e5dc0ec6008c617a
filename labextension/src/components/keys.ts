/** A key presses the control that names it in `aria-keyshortcuts`, so it does just what a click would. */

/** Those that write are left out of a read-only review's list. */
export const KEYS: [keys: string, meaning: string, writes?: true][] = [
  ["j k ↓ ↑", "Next and previous case or group"],
  ["n p", "Next and previous difference"],
  ["a", "Accept the difference or group into the golden", true],
  ["x", "Keep the golden's value, of a difference or group", true],
  ["e", "Edit the golden by hand", true],
  ["r", "Make a rule", true],
  ["b", "Bless this output, and go to the next case", true],
  ["s", "Next sample of the case"],
  ["t", "Open or close the sample's trace"],
  ["+ - 0", "Scan: zoom in, zoom out, fit the width; or Ctrl and the wheel"],
  ["H J K L", "Scan: move left, down, up, right; or drag it"],
  [", . f", "Scan: previous page, next page, next file"],
  ["y w", "Agree with the judge, or say that it is wrong", true],
  ["o", "Show the cases of a group"],
  ["u U", "Undo, redo", true],
  ["/", "Search"],
  ["c g m v", "Cases, grouped differences, metrics, compare"],
  ["d", "Compare: only disagreements"],
  ["1 2 3", "Compare: bless that column", true],
  ["Esc", "Cancel; with nothing to cancel, leave"],
];

const ARROWS: Record<string, string> = { ArrowDown: "j", ArrowUp: "k" };
/** These do not depend on the case that is open, so need not wait for it. */
const MOVING = ["j", "k", "/"];
const FIELD = "input:not([type=checkbox]), textarea, select";
/** Typing has stopped once no key has come for this long. */
const PAUSE_MS = 1000;
/** A key that had to wait leaves what it will act on in sight for this long. */
const SHOWN_MS = 250;

export interface Keyboard {
  /** Something unforeseen is on the screen. Forget the keys that wait, and obey none until typing stops. */
  pause(): void;
  release(): void;
}

/** An Esc that cancels nothing is left unhandled, for the page around the review. */
export function handleKeys(root: HTMLElement): Keyboard {
  let waiting: string[] = [];
  let nextKey: number | undefined;
  let pauseEnd: number | undefined;
  let focused: Element | null = null;

  const control = (key: string, within: Element = root) =>
    [...within.querySelectorAll<HTMLElement>(`[aria-keyshortcuts~="${CSS.escape(key)}"]`)].at(-1);
  const editor = () => root.querySelector("[data-editing]");
  const isReady = (key: string) =>
    !root.querySelector(`${MOVING.includes(key) ? ".vn-footer" : ""}[aria-busy="true"]`);

  function obey(key: string) {
    const found = control(key);
    if (found?.matches(FIELD)) found.focus();
    else found?.click();
  }

  function wait(keys: string[]) {
    clearTimeout(nextKey);
    waiting = keys;
    root.toggleAttribute("data-keys-waiting", keys.length > 0);
    if (keys.length) nextKey = setTimeout(obeyWaiting, 0, false);
  }

  function obeyWaiting(wasShown: boolean) {
    const [key, ...rest] = waiting;
    const { activeElement } = document;
    if (!key || editor() || !root.contains(activeElement) || activeElement?.matches(FIELD)) return wait([]);
    if (!isReady(key)) nextKey = setTimeout(obeyWaiting, 20, false);
    else if (!wasShown && !MOVING.includes(key)) nextKey = setTimeout(obeyWaiting, SHOWN_MS, true);
    else {
      obey(key);
      wait(rest);
    }
  }

  function setPaused(paused: boolean) {
    wait([]);
    clearTimeout(pauseEnd);
    root.toggleAttribute("data-keys-paused", paused);
    if (paused) pauseEnd = setTimeout(setPaused, PAUSE_MS, false);
  }

  function cancel(event: KeyboardEvent, target: Element) {
    const found = event.defaultPrevented ? null : control("Escape", target.closest("[data-editing]") ?? root);
    setPaused(found !== undefined);
    if (found === undefined) return;
    event.preventDefault();
    root.focus({ preventScroll: true });
    found?.click();
  }

  function press(event: KeyboardEvent) {
    const target = event.target as Element;
    if (event.key === "Escape" && !event.isComposing) return cancel(event, target);
    if (target.matches(FIELD)) return setPaused(true);
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    const arrow = target.closest(".vn-reading") ? undefined : ARROWS[event.key];
    const key = arrow ?? event.key;
    // Space and Enter are typing too, and would press the button that a question has focused.
    if (!arrow && !editor() && root.hasAttribute("data-keys-paused") && /^(.|Enter)$/u.test(key)) {
      event.preventDefault();
      setPaused(true);
      return root.setAttribute("data-keys-paused", "ignoring");
    }
    if (!/^\S$/u.test(key)) return;
    // While an editor is open, a letter is text wherever the focus has gone.
    if (editor()) {
      editor()?.querySelector<HTMLElement>(FIELD)?.focus();
      return setPaused(true);
    }
    event.preventDefault();
    const isNext = !waiting.length && isReady(key);
    if (event.repeat && !(isNext && control(key)?.matches("[data-repeats]"))) return;
    if (isNext) obey(key);
    else wait([...waiting, key]);
  }

  // When the focused control goes away, the next key must still come here and not to the page around us.
  const observer = new MutationObserver(() => {
    if (focused && !focused.isConnected) {
      focused = null;
      if (document.activeElement === document.body) root.focus({ preventScroll: true });
    }
  });
  const remember = (event: FocusEvent) => {
    focused = event.target as Element;
  };
  const listening = new AbortController();
  const { signal } = listening;
  root.tabIndex = 0;
  root.role = "group";
  root.ariaLabel = "Review of a run. Press ? for keys.";
  root.addEventListener("keydown", press, { signal });
  root.addEventListener("focusin", remember, { signal });
  root.addEventListener("pointerdown", () => wait([]), { signal });
  observer.observe(root, { childList: true, subtree: true });
  return {
    pause: () => setPaused(true),
    release() {
      setPaused(false);
      observer.disconnect();
      listening.abort();
    },
  };
}
