import { useState } from "preact/hooks";
import type { MetricSection, MetricsView, Query } from "../generated";
import { Chart } from "./Chart";
import { useAsk, useReview } from "./context";
import { Button, Icon, number, Waiting } from "./parts";

/** A longer table starts with only this many rows. */
const FIRST_ROWS = 12;

/** The gate, rates, labels, scores and percentiles. `onShow` lists the cases behind a row or a cell. */
export function Metrics({ onShow }: { onShow(query: Query): void }) {
  const { data, error } = useAsk<MetricsView>({ ask: "metrics" });
  if (!data) return <Waiting error={error} />;
  return (
    <div class="vn-metrics vn-scroll vn-reading">
      {data.sections.map((section) => (
        <Section key={section.title} section={section} onShow={onShow} />
      ))}
    </div>
  );
}

function Section({ section, onShow }: { section: MetricSection; onShow(query: Query): void }) {
  const { transport } = useReview();
  const { title, note, header, rows, chart } = section;
  const [all, setAll] = useState(false);
  const drawn = chart && (
    <Chart<{ pick: Query }>
      transport={transport}
      spec={chart}
      by="pick"
      onPick={({ pick }) => onShow(pick)}
    />
  );
  return (
    <section aria-label={title}>
      <p>
        <strong>{title}</strong> <span class="vn-muted">{note}</span>
      </p>
      {rows.length ? (
        <div class="vn-measured">
          <table>
            <thead>
              <tr>
                {header.map((name) => (
                  <th key={name}>{name}</th>
                ))}
              </tr>
            </thead>
            <tbody>
              {(all ? rows : rows.slice(0, FIRST_ROWS)).map(({ name, status, figures, pick }) => (
                <tr key={name}>
                  <th scope="row" title={name}>
                    {status && <Icon name={status} />}{" "}
                    {Object.keys(pick).length ? (
                      <button type="button" title={`${name}: list its cases`} onClick={() => onShow(pick)}>
                        {name}
                      </button>
                    ) : (
                      name
                    )}
                  </th>
                  {figures.map(({ text, aside }, column) => (
                    <td key={column}>
                      {text} <span class="vn-muted">{aside}</span>
                    </td>
                  ))}
                </tr>
              ))}
            </tbody>
          </table>
          {drawn && <div class="vn-beside">{drawn}</div>}
        </div>
      ) : (
        drawn
      )}
      {rows.length > FIRST_ROWS && (
        <Button kind="quiet" onPress={() => setAll(!all)}>
          {all ? `Show the first ${FIRST_ROWS}` : `Show all ${number(rows.length)}`}
        </Button>
      )}
    </section>
  );
}
