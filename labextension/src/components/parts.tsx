/** The small pieces that every view is made of. */

import type { ComponentChildren } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import type { Extent, Notice, Passage, Segment, Status } from "../generated";
import { useReview } from "./context";

const RING = "M8 1.75a6.25 6.25 0 1 0 0 12.5a6.25 6.25 0 0 0 0-12.5";
const SHAPES = {
  passed: "M3 8.5l3.3 3.3L13 4.7",
  failed: "M4 4l8 8M12 4l-8 8",
  regressed: "M8 2.5v10.5M3.8 9l4.2 4.2L12.2 9",
  error: "M8 2l6.5 11.5h-13zM8 6.5v3M8 11.4v.1",
  unreviewed: `${RING}M8 5.3v5.4M5.3 8h5.4`,
  unsettled: `${RING}M8 4.8V8l2.2 1.4`,
  outdated: "M13.5 8a5.5 5.5 0 1 1-1.8-4.1M12.2 1.5v2.8H9.4",
  xfail: `${RING}M5.8 5.8l4.4 4.4M10.2 5.8l-4.4 4.4`,
  pending: "M3.5 8h.1M8 8h.1M12.5 8h.1",
  info: `${RING}M8 7.5v3.5M8 5v.1`,
  take: "M13 8H3.5M7.5 4l-4 4 4 4",
  edit: "M2.5 13.5l.7-3 7.8-7.8 2.3 2.3-7.8 7.8zM9.5 4.2l2.3 2.3",
  minus: "M3.5 8h9",
  plus: "M3.5 8h9M8 3.5v9",
  up: "M4 10l4-4 4 4",
  down: "M4 6l4 4 4-4",
  left: "M10 4L6 8l4 4",
  right: "M6 4l4 4-4 4",
};

export function Icon({ name }: { name: keyof typeof SHAPES }) {
  return (
    <svg class={`vn-icon vn-${name}`} viewBox="0 0 16 16" aria-hidden="true">
      <path d={SHAPES[name]} />
    </svg>
  );
}

export function Badge({ status, children }: { status: Status; children: ComponentChildren }) {
  return (
    <span class={`vn-badge vn-${status}`}>
      <Icon name={status} />
      {children}
    </span>
  );
}

interface ButtonProps {
  children: ComponentChildren;
  onPress(byKey: boolean): void;
  kind?: "primary" | "quiet" | "glyph";
  /** The key that presses it. It is drawn on the button unless that is a glyph. */
  shortcut?: string;
  label?: string;
  hint?: string;
  disabled?: boolean;
  pressed?: boolean;
  /** Harmless to press many times. Any other button ignores a held key and the second click of a double click. */
  repeats?: boolean;
}

export function Button(props: ButtonProps) {
  const { kind, shortcut, label, hint, disabled, repeats } = props;
  const title = hint ?? label;
  return (
    <button
      type="button"
      class={kind ? `vn-button vn-${kind}` : "vn-button"}
      aria-label={label}
      aria-keyshortcuts={shortcut}
      aria-disabled={disabled || undefined}
      aria-pressed={props.pressed}
      data-repeats={repeats || undefined}
      title={title && shortcut ? `${title} (${shortcut})` : title}
      onClick={(event) => {
        event.stopPropagation();
        if (!disabled && (repeats || event.detail < 2)) props.onPress(event.detail === 0);
      }}
    >
      {props.children}
    </button>
  );
}

interface StepperProps {
  noun: string;
  keys: [back: string, on: string];
  at: number;
  total: number;
  onMove(to: number): void;
}

/** One's place in a queue. */
export function Stepper({ noun, keys, at, total, onMove }: StepperProps) {
  const step = (by: number, word: string, shortcut: string) => (
    <Button
      kind="glyph"
      label={`${word} ${noun}`}
      shortcut={shortcut}
      disabled={at + by < 0 || at + by >= total}
      repeats
      onPress={() => onMove(at + by)}
    >
      <Icon name={by < 0 ? "up" : "down"} />
    </Button>
  );
  return (
    <span class="vn-stepper">
      {at >= 0 && `${number(at + 1)} of ${number(total)}`}
      {step(-1, "Previous", keys[0])}
      {step(1, "Next", keys[1])}
    </span>
  );
}

export function Pager({ page, onTurn }: { page: Extent; onTurn(offset: number): void }) {
  const { offset, size, total } = page;
  if (total <= size) return null;
  const turn = (to: number, label: string) => (
    <Button kind="glyph" label={label} disabled={to < 0 || to >= total} repeats onPress={() => onTurn(to)}>
      <Icon name={to < offset ? "left" : "right"} />
    </Button>
  );
  return (
    <nav class="vn-pager" aria-label="Pages">
      {turn(offset - size, "Previous page")}
      {`${number(offset + 1)}–${number(Math.min(offset + size, total))} of ${number(total)}`}
      {turn(offset + size, "Next page")}
    </nav>
  );
}

export function Notices({ notices }: { notices: Notice[] }) {
  return notices.map(({ level, text }) => (
    <p key={text} class={`vn-notice vn-level-${level}`} role={level === "error" ? "alert" : undefined}>
      <Icon name={level === "info" ? "info" : "error"} />
      <span>{text}</span>
    </p>
  ));
}

/** What stands in for a view that has not come. */
export function Waiting({ error }: { error?: string }) {
  const offline = useReview()?.offline;
  if (error) return <Notices notices={[{ level: "error", text: error }]} />;
  return <p class="vn-empty">{offline ? "This could not be loaded." : "Loading…"}</p>;
}

export function Passages({ passages, onMore }: { passages: Passage[]; onMore?(): void }) {
  if (!passages.length) return null;
  return (
    <dl class="vn-passages">
      {passages.map(({ name, text }) => (
        <>
          <dt>{name}</dt>
          <dd>
            <Excerpt text={text} onMore={onMore} />
          </dd>
        </>
      ))}
    </dl>
  );
}

/** The first lines of a text, and a button for the rest. `onMore` fetches that of a text that came cut short. */
export function Excerpt({ text, onMore }: { text: string; onMore?(): void }) {
  const ref = useRef<HTMLParagraphElement>(null);
  const [open, setOpen] = useState(false);
  const [cut, setCut] = useState(false);
  useLayoutEffect(() => {
    const element = ref.current;
    if (!element || open) return;
    const observer = new ResizeObserver(() => setCut(element.scrollHeight > element.clientHeight + 1));
    observer.observe(element);
    return () => observer.disconnect();
  }, [text, open]);
  const toggle = () => {
    if (!open && text.endsWith("…")) onMore?.();
    setOpen(!open);
  };
  return (
    <div class="vn-excerpt">
      <p ref={ref} class={open ? undefined : "vn-first-lines"}>
        {text}
      </p>
      {cut && (
        <button type="button" aria-expanded={open} onClick={toggle}>
          {open ? "Show less" : "Show all"}
        </button>
      )}
    </div>
  );
}

/** A text with its changed words marked. `without` leaves out the words of the other side. */
export function Words({ words, without }: { words: Segment[]; without?: Segment[0] }) {
  return words.map(([status, text]) =>
    status === without ? null : status === "same" ? (
      text
    ) : status === "new" ? (
      <ins>{visible(text)}</ins>
    ) : (
      <del>{visible(text)}</del>
    ),
  );
}

const MARKS: Record<string, string> = { "\n": "↵\n", "\r": "␍", "\t": "⇥", " ": "·" };

/** A change that has no ink must still be seen. Ordinary white space is marked only where nothing else changed. */
function visible(text: string): string {
  const blank = text.trim() ? /[\u00a0\u00ad\u200b\u2060\ufeff]/g : /\s/g;
  const code = (each: string) => each.charCodeAt(0).toString(16).toUpperCase().padStart(4, "0");
  return text.replace(blank, (found) =>
    [...found].map((each) => MARKS[each] ?? `⟨U+${code(each)}⟩`).join(""),
  );
}

/** The path of the output itself. */
export const WHOLE = "$";
export const field = (path: string) => (path === WHOLE ? "the whole output" : path);

/** Keeps the selected row in sight by scrolling its own pane, never the notebook. */
export function useInSight<T extends HTMLElement>(selected: boolean) {
  const ref = useRef<T>(null);
  useLayoutEffect(() => {
    const pane = ref.current?.closest(".vn-scroll");
    if (!selected || !ref.current || !pane) return;
    const [row, box] = [ref.current.getBoundingClientRect(), pane.getBoundingClientRect()];
    const above = row.top - box.top - (pane.querySelector("thead")?.clientHeight ?? 0);
    pane.scrollTop += above < 0 ? above : Math.max(0, Math.min(above, row.bottom - box.bottom));
  }, [selected]);
  return ref;
}

/** Once it is `ready`, brings a panel into sight and puts the focus in it. */
export function useFocusOn(selector: string, ready = true) {
  const ref = useRef<HTMLDivElement>(null);
  useLayoutEffect(() => {
    if (!ready) return;
    ref.current?.querySelector<HTMLElement>(selector)?.focus({ preventScroll: true });
    // The review as well, or its footer would float over the panel.
    for (const each of [ref.current, ref.current?.closest(".vn")]) each?.scrollIntoView({ block: "nearest" });
  }, [selector, ready]);
  return ref;
}

export const selectedRow = <Row,>(page: Extent & { rows: Row[] }, at: number) =>
  page.rows[Math.min(at, page.total - 1) - page.offset] ?? page.rows[0];

export const number = (value: number) => value.toLocaleString("en-US");
export const count = (value: number, noun: string) => `${number(value)} ${noun}${value === 1 ? "" : "s"}`;
