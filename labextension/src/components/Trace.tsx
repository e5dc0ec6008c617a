import { useLayoutEffect, useRef, useState } from "preact/hooks";
import type { DivergenceView, EventRow, TraceView } from "../generated";
import { Button, Icon, Passages, useInSight, Waiting, Words } from "./parts";

interface Props {
  trace: TraceView;
  /** Ask for a part of the case's view that was not sent. Absent where nothing can answer. */
  expand?(id: string): void;
}

export function Divergence({ divergence }: { divergence: DivergenceView }) {
  return (
    <section class="vn-diverged" aria-label="Where it diverged">
      <p>
        <strong>{divergence.sentence}</strong> <span class="vn-muted">{divergence.against}</span>
      </p>
      {divergence.changes.length > 0 && (
        <dl class="vn-passages">
          {divergence.changes.map(({ name, words }) => (
            <>
              <dt>{name}</dt>
              <dd>
                <Words words={words} />
              </dd>
            </>
          ))}
        </dl>
      )}
      {divergence.rest.map((line) => (
        <p key={line} class="vn-muted">
          {line}
        </p>
      ))}
    </section>
  );
}

/** The sample's calls, tools and steps in order of time. Each opens to its messages. */
export function Timeline({ trace, expand }: Props) {
  const [open, setOpen] = useState(false);
  const ref = useRef<HTMLDivElement>(null);
  const rows = open ? trace.rows : null;
  const toggle = () => setOpen(!open);
  useLayoutEffect(() => {
    if (open && !rows) expand?.("trace");
  });
  // Its own pane is scrolled, never the notebook: to the top of the trace, or on to where it diverged.
  useLayoutEffect(() => {
    const pane = ref.current?.closest(".vn-scroll");
    if (!rows || !ref.current || !pane) return;
    const below = (element: Element) =>
      element.getBoundingClientRect().top - pane.getBoundingClientRect().top;
    const marked = ref.current.querySelector('[aria-current="true"]');
    pane.scrollTop += Math.max(below(ref.current) - 8, marked ? below(marked) - pane.clientHeight / 2 : 0);
  }, [Boolean(rows)]);
  return (
    <div class="vn-trace" ref={ref}>
      <button type="button" class="vn-trace-head" aria-expanded={open} aria-keyshortcuts="t" onClick={toggle}>
        <Icon name={open ? "down" : "right"} />
        Trace <span class="vn-muted">{trace.tally || "no calls"}</span>
      </button>
      {open && !rows && (expand ? <Waiting /> : <LeftOut />)}
      {rows && (
        <ul aria-label="Trace">
          {rows.map((row, at) => (
            <Row key={at} row={row} at={at} diverged={at === trace.divergence?.at} expand={expand} />
          ))}
        </ul>
      )}
    </div>
  );
}

const LeftOut = () => (
  <p class="vn-muted">This was left out to keep the page small. Open the run's file in JupyterLab.</p>
);

function Row({
  row,
  at,
  diverged,
  expand,
}: { row: EventRow; at: number; diverged: boolean } & Pick<Props, "expand">) {
  const [open, setOpen] = useState(false);
  const { messages } = row;
  const ref = useInSight<HTMLLIElement>(open && Boolean(messages));
  const toggle = () => setOpen(!open);
  useLayoutEffect(() => {
    if (open && !messages) expand?.(`event ${at}`);
  });
  const more = () => expand?.("texts");
  return (
    <li ref={ref} class={`vn-event vn-event-${row.kind}`} aria-current={diverged}>
      <button type="button" aria-expanded={open} onClick={toggle}>
        <Icon name={open ? "down" : "right"} />
        <span class="vn-event-label" title={row.label}>
          {row.label}
        </span>
        <span class={row.failed ? "vn-failed" : "vn-muted"}>
          {diverged && <span class="vn-tag">diverged</span>} {row.gist}
        </span>
        <span class="vn-span" aria-hidden="true">
          {row.time && <i style={{ left: `${row.start * 100}%`, width: `${row.width * 100}%` }} />}
        </span>
        <span class="vn-figure">{row.time}</span>
        <span class="vn-figure">{row.cost}</span>
      </button>
      {open && !messages && (expand ? <Waiting /> : <LeftOut />)}
      {open && messages && (
        <div class="vn-event-body">
          {messages.facts.length > 0 && <p class="vn-facts">{messages.facts.join(" · ")}</p>}
          {messages.earlier && (
            <p class="vn-muted">
              {messages.earlier}{" "}
              {expand && <Button onPress={() => expand(`earlier ${at}`)}>Show them</Button>}
            </p>
          )}
          <Passages passages={messages.passages} onMore={more} />
          {messages.settings.length > 0 && (
            <details>
              <summary>Settings</summary>
              <Passages passages={messages.settings} onMore={more} />
            </details>
          )}
        </div>
      )}
    </li>
  );
}
