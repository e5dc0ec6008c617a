import type { ComponentChildren } from "preact";
import { useState } from "preact/hooks";
import type { ColumnView, ComparedRow, ComparisonView, SideBySide, SideView } from "../generated";
import { useAsk, useReview } from "./context";
import {
  Badge,
  Button,
  Icon,
  number,
  Pager,
  Passages,
  Stepper,
  selectedRow,
  useInSight,
  Waiting,
  Words,
} from "./parts";

/** Rows keep their places for as long as they are asked for under one such number. */
const newListing = () => 1 + Math.floor(Math.random() * 2 ** 40);

/** Cases by variants or runs, and one case's outputs side by side. */
export function Compare() {
  const [only, setOnly] = useState(false);
  const [cursor, setCursor] = useState(0);
  const [offset, setOffset] = useState(0);
  const [listing, setListing] = useState(newListing);
  const { data, error } = useAsk<ComparisonView>({
    ask: "compare",
    disagreements: only,
    at: offset,
    listing,
  });
  if (!data) return <Waiting error={error} />;
  const { page, columns } = data;
  const at = Math.min(cursor, page.total - 1);
  const selected = selectedRow(page, at);
  const move = (to: number) => {
    setCursor(to);
    setOffset(to - (to % page.size));
  };
  const toggle = () => {
    setOnly(!only);
    setListing(newListing());
    move(0);
  };
  return (
    <div class="vn-compare">
      <Columns columns={columns} />
      {data.metrics.length > 0 && (
        <table class="vn-columns" aria-label="Metrics and scores by variant">
          <thead>
            <tr>
              <th>Metric</th>
              {columns.map(({ name }) => (
                <th key={name}>{name}</th>
              ))}
            </tr>
          </thead>
          <tbody>
            {data.metrics.map((metric, row) => (
              <tr key={metric}>
                <th scope="row">{metric}</th>
                {columns.map(({ name, metrics }) => (
                  <td key={name}>{metrics[row]}</td>
                ))}
              </tr>
            ))}
          </tbody>
        </table>
      )}
      {[...data.sentences, data.agreement].map((sentence) => (
        <p key={sentence} class="vn-verdict">
          {sentence}
        </p>
      ))}
      <div class="vn-toolbar">
        <label>
          <input type="checkbox" aria-keyshortcuts="d" checked={only} onChange={toggle} />
          Only disagreements ({number(data.disagreements)})
        </label>
        <span class="vn-gap" />
        <Pager page={page} onTurn={move} />
      </div>
      <div class="vn-scroll vn-matrix">
        <table aria-label="Cases by variant">
          <thead>
            <tr>
              <th>Case</th>
              {columns.map(({ name }) => (
                <th key={name} title={name}>
                  {name}
                </th>
              ))}
            </tr>
          </thead>
          <tbody>
            {page.rows.map((row, index) => (
              <Row
                key={row.id}
                row={row}
                selected={row === selected}
                onSelect={() => move(page.offset + index)}
              />
            ))}
          </tbody>
        </table>
        {!selected && <p class="vn-empty">No case has different verdicts.</p>}
      </div>
      {selected && (
        <Outputs id={selected.id}>
          <Stepper noun="case" keys={["k", "j"]} at={at} total={page.total} onMove={move} />
        </Outputs>
      )}
    </div>
  );
}

function Columns({ columns }: { columns: ColumnView[] }) {
  const percent = (share: number) => `${share * 100}%`;
  return (
    <table class="vn-columns" aria-label="Variants">
      <thead>
        <tr>
          <th>Variant</th>
          <th colSpan={2}>Pass rate, with 95% interval</th>
          <th class="vn-wide-only">Cases</th>
          <th class="vn-figure">Cost</th>
          <th class="vn-figure">Latency</th>
        </tr>
      </thead>
      <tbody>
        {columns.map(({ name, rate, tally, cost, latency }) => (
          <tr key={name}>
            <th scope="row">{name}</th>
            <td class="vn-rate">
              <strong>{rate?.text ?? "not judged"}</strong> <span class="vn-muted">{rate?.interval}</span>
            </td>
            <td class="vn-interval">
              {rate && (
                <div aria-hidden="true">
                  <span style={{ left: percent(rate.low), right: percent(1 - rate.high) }} />
                  <b style={{ left: percent(rate.value) }} />
                </div>
              )}
            </td>
            <td class="vn-wide-only">{tally}</td>
            <td class="vn-figure">{cost}</td>
            <td class="vn-figure">{latency}</td>
          </tr>
        ))}
      </tbody>
    </table>
  );
}

function Row({ row, selected, onSelect }: { row: ComparedRow; selected: boolean; onSelect(): void }) {
  return (
    <tr ref={useInSight<HTMLTableRowElement>(selected)} aria-current={selected} onClick={onSelect}>
      <th scope="row" title={row.label}>
        {row.id} <span class="vn-muted">{row.label}</span>
      </th>
      {row.cells.map((cell, column) => (
        <td key={column}>
          <Icon name={cell?.status ?? "pending"} /> {cell?.text ?? "not run"}
        </td>
      ))}
    </tr>
  );
}

function Outputs({ id, children }: { id: string; children: ComponentChildren }) {
  const { data, error, current } = useAsk<SideBySide>({ ask: "beside", id });
  return (
    <section class="vn-detail" aria-label="Outputs side by side" aria-busy={!current}>
      <div class="vn-detail-head">
        <strong class="vn-case-id">{data?.id}</strong>
        <span class="vn-gap" />
        {children}
      </div>
      {data ? (
        <div class="vn-scroll">
          <Passages passages={data.input} />
          <Sides key={data.id} sides={data.sides} current={current} />
        </div>
      ) : (
        <Waiting error={error} />
      )}
    </section>
  );
}

function Sides({ sides, current }: { sides: SideView[]; current: boolean }) {
  const { act, editable } = useReview();
  // The same samples stay on the screen, even if others need a look more once one is blessed.
  const [repeats, setRepeats] = useState(() => sides.map(({ opensAt }) => opensAt));
  const places = sides.map(({ answers }, column) =>
    Math.max(
      0,
      answers.findIndex(({ repeat }) => repeat === repeats[column]),
    ),
  );
  const next = () =>
    setRepeats(
      sides.map(
        ({ answers }, column) => answers[((places[column] ?? 0) + 1) % answers.length]?.repeat ?? null,
      ),
    );
  return (
    <>
      <div class="vn-sides">
        {sides.map(({ name, status, word, reason, answers }, column) => {
          const shown = answers[places[column] ?? 0];
          return (
            <article key={name} aria-label={name}>
              <header class="vn-line">
                <strong class="vn-clip">{name}</strong>
                <Badge status={status}>{word}</Badge>
              </header>
              {editable && sides.some((side) => side.answers.some(({ bless }) => bless)) && (
                <div class="vn-line vn-choice">
                  {shown?.bless && (
                    <Button
                      shortcut={`${column + 1}`}
                      hint={`Make this output of ${name} the golden`}
                      onPress={() => current && shown.bless && act({ ask: "bless", ...shown.bless })}
                    >
                      Bless
                    </Button>
                  )}
                </div>
              )}
              {answers.length > 1 && (
                <nav class="vn-answers" aria-label="Samples">
                  {answers.map((answer) => (
                    <button
                      key={answer.repeat}
                      type="button"
                      class="vn-chip"
                      aria-pressed={answer === shown}
                      onClick={() =>
                        setRepeats(repeats.map((old, n) => (n === column ? answer.repeat : old)))
                      }
                    >
                      <Icon name={answer.status} />
                      {answer.label}
                    </button>
                  ))}
                </nav>
              )}
              {shown && shown.words.length > 0 && (
                <pre class="vn-text">
                  <Words words={shown.words} />
                </pre>
              )}
              <p class="vn-muted">{[shown?.summary, shown?.reason || reason].filter(Boolean).join("\n")}</p>
            </article>
          );
        })}
      </div>
      {sides.some(({ answers }) => answers.length > 1) && (
        <div class="vn-line">
          <Button kind="quiet" shortcut="s" repeats onPress={next}>
            Next samples
          </Button>
        </div>
      )}
    </>
  );
}
