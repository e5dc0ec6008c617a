import type { ComponentChildren } from "preact";
import { useState } from "preact/hooks";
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
import type { Beside, Column, CompareRow, Comparison } from "./views";

/** Cases by variants or runs, and one case's outputs side by side. */
export function Compare() {
  const [only, setOnly] = useState(false);
  const [cursor, setCursor] = useState(0);
  const [offset, setOffset] = useState(0);
  const { data, error } = useAsk<Comparison>({ ask: "compare", disagreements: only, at: offset });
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
    move(0);
  };
  return (
    <div class="vn-compare">
      <Columns columns={columns} />
      {data.sentences.map((sentence) => (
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
        {!selected && <p class="vn-empty">They agree on every case.</p>}
      </div>
      {selected && (
        <Outputs id={selected.id}>
          <Stepper noun="case" keys={["k", "j"]} at={at} total={page.total} onMove={move} />
        </Outputs>
      )}
    </div>
  );
}

function Columns({ columns }: { columns: Column[] }) {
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

function Row({ row, selected, onSelect }: { row: CompareRow; selected: boolean; onSelect(): void }) {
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
  const { act, editable } = useReview();
  const { data, error, current } = useAsk<Beside>({ ask: "beside", id });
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
          <div class="vn-sides">
            {data.sides.map(({ name, status, word, reason, words, summary, bless }, column) => (
              <article key={name} aria-label={name}>
                <div class="vn-line">
                  <strong class="vn-clip">{name}</strong>
                  <Badge status={status}>{word}</Badge>
                  <span class="vn-gap" />
                  {editable && bless && (
                    <Button
                      shortcut={`${column + 1}`}
                      hint="Make this output the golden"
                      onPress={() => current && act({ ask: "bless", ...bless })}
                    >
                      Bless
                    </Button>
                  )}
                </div>
                {words.length > 0 && (
                  <pre class="vn-text">
                    <Words words={words} />
                  </pre>
                )}
                <p class="vn-muted">{[summary, reason].filter(Boolean).join("\n")}</p>
              </article>
            ))}
          </div>
        </div>
      ) : (
        <Waiting error={error} />
      )}
    </section>
  );
}
