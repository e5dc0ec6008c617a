import { useEffect, useLayoutEffect, useState } from "preact/hooks";
import type { CaseRow, Query, RunView, SummaryView } from "../generated";
import { CaseDetail } from "./CaseDetail";
import { useReview } from "./context";
import { Button, Icon, number, Pager, Stepper, selectedRow, useInSight, Words } from "./parts";
import { NO_FILTER, type Place } from "./useView";

interface Props {
  view: RunView;
  summary: SummaryView;
  place: Place;
  go(change: Partial<Place>): void;
  /** The page for `place` has not come yet. */
  moving: boolean;
  /** A case has another status than its row shows, as after an edit of its golden by hand. */
  onStale(): void;
}

const SORTS: Record<Required<Query>["sort"], string> = {
  status: "Failures first",
  order: "Suite order",
  id: "By id",
  differences: "Most differences",
  time: "Slowest",
  cost: "Costliest",
};

export function Cases({ view, summary, place, go, moving, onStale }: Props) {
  const { act, editable } = useReview();
  const { page, progress } = view;
  const { query } = place;
  const at = Math.min(place.at, page.total - 1);
  // While answers arrive, rows move. A case then opens only on a click, and stays open wherever its row goes.
  const [peeked, peek] = useState<number>();
  const selected = progress ? peeked : selectedRow(page, at)?.index;
  const filter = (change: Query) => go({ query: { ...query, ...change }, at: 0 });
  const filtered = Boolean(
    query.status || query.tag || query.check || query.text || query.group || query.cell,
  );
  const move = (to: number) => to < page.total && go({ at: to });
  return (
    <>
      <div class="vn-toolbar">
        <Filters summary={summary} query={query} filter={filter} />
      </div>
      <div class={selected === undefined ? "vn-split vn-single" : "vn-split"}>
        <div class="vn-list" aria-busy={moving}>
          <ul class="vn-scroll" aria-label="Cases">
            {page.rows.map((row, index) => (
              <Row
                key={row.index}
                row={row}
                selected={row.index === selected}
                onSelect={() => (progress ? peek(row.index) : move(page.offset + index))}
              />
            ))}
            {!page.rows.length && (
              <li class="vn-empty">
                {filtered ? "No case matches. " : progress ? "Waiting for the first answer…" : "No cases."}
                {filtered && <Button onPress={() => filter(NO_FILTER)}>Clear the filters</Button>}
              </li>
            )}
          </ul>
          <div class="vn-list-foot">
            {editable && !filtered && page.blessable > 0 && (
              <Button hint="Bless every case that has no golden" onPress={() => act({ ask: "bless_all" })}>
                Bless {number(page.blessable)} new
              </Button>
            )}
            {editable && filtered && page.blessable > 0 && (
              <Button
                hint="Bless every listed case that differs from its golden or has none"
                onPress={() => act({ ask: "bless_all", query })}
              >
                Bless {number(page.blessable)} filtered
              </Button>
            )}
            <Pager page={page} onTurn={move} />
          </div>
        </div>
        {selected !== undefined && (
          <CaseDetail
            index={selected}
            onSettled={() => move(at + 1)}
            onLoaded={(status) => !progress && status !== selectedRow(page, at)?.status && onStale()}
          >
            {!progress && <Stepper noun="case" keys={["k", "j"]} at={at} total={page.total} onMove={move} />}
          </CaseDetail>
        )}
      </div>
    </>
  );
}

function Filters(props: { summary: SummaryView; query: Required<Query>; filter(change: Query): void }) {
  const { summary, query, filter } = props;
  const [text, setText] = useState(query.text);
  useEffect(() => setText(query.text), [query.text]);
  useEffect(() => {
    const timer = text === query.text ? undefined : setTimeout(() => filter({ text }), 150);
    return () => clearTimeout(timer);
  }, [text, query.text, filter]);
  const choice = (field: "tag" | "check" | "sort", label: string, options: [string, string][]) => (
    <select
      aria-label={label}
      value={query[field]}
      onChange={(event) => filter({ [field]: event.currentTarget.value })}
    >
      {options.map(([value, name]) => (
        <option key={value} value={value}>
          {name}
        </option>
      ))}
    </select>
  );
  const among = (any: string, names: string[]): [string, string][] => [
    ["", any],
    ...names.map((name): [string, string] => [name, name]),
  ];
  const chip = (status: string) => ({
    class: "vn-chip",
    "aria-pressed": query.status === status,
    onClick: () => filter({ status: query.status === status ? "" : status }),
  });
  return (
    <>
      <button type="button" {...chip("")}>
        All
      </button>
      {summary.counts.map(({ status, word, count }) => (
        <button key={status} type="button" {...chip(status)}>
          <Icon name={status} />
          {number(count)} {word}
        </button>
      ))}
      {query.group && (
        <button type="button" class="vn-chip" aria-pressed onClick={() => filter({ group: "" })}>
          With one difference ×
        </button>
      )}
      {query.cell && (
        <button type="button" class="vn-chip" aria-pressed onClick={() => filter({ cell: "" })}>
          {query.cell} ×
        </button>
      )}
      <span class="vn-gap" />
      <input
        type="search"
        placeholder="Search"
        aria-label="Search ids, inputs and outputs"
        aria-keyshortcuts="/"
        value={text}
        onInput={(event) => setText(event.currentTarget.value)}
        onKeyDown={(event) => {
          const clears = event.key === "Escape" && Boolean(text || query.text);
          if (event.isComposing || !(clears || event.key === "Enter")) return;
          event.preventDefault();
          if (clears) setText("");
          filter({ text: clears ? "" : text });
          event.currentTarget.closest<HTMLElement>(".vn")?.focus({ preventScroll: true });
        }}
      />
      {summary.tags.length > 0 && choice("tag", "Tag", among("Any tag", summary.tags))}
      {summary.checks.length > 1 && choice("check", "Check not passed", among("Any check", summary.checks))}
      {choice("sort", "Sort", Object.entries(SORTS))}
    </>
  );
}

function Row({ row, selected, onSelect }: { row: CaseRow; selected: boolean; onSelect(): void }) {
  const ref = useInSight<HTMLLIElement>(selected);
  // A focus that is in the list follows the selection.
  useLayoutEffect(() => {
    if (selected && ref.current?.parentElement?.contains(document.activeElement))
      ref.current.querySelector("button")?.focus({ preventScroll: true });
  }, [selected]);
  return (
    <li ref={ref}>
      <button
        type="button"
        class="vn-row"
        aria-current={selected}
        tabIndex={selected ? 0 : -1}
        onClick={onSelect}
      >
        <Icon name={row.status} />
        <span class="vn-row-id" title={row.id}>
          {row.id}
        </span>
        <span class={`vn-row-status vn-${row.status}`}>{row.word}</span>
        <span class="vn-row-reason">
          {row.marks.map((mark) => (
            <span key={mark} class="vn-tag">
              {mark}
            </span>
          ))}
          {row.words.length ? <Words words={row.words} /> : row.reason || row.label}
        </span>
        <span class="vn-row-measure">{row.measure}</span>
      </button>
    </li>
  );
}
