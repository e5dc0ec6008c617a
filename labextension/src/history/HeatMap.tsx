import { useState } from "preact/hooks";
import { Chart } from "../components/Chart";
import { Notices, Pager, Waiting } from "../components/parts";
import type { Transport } from "../components/transport";
import type { Extent, HeatView, HistoryView } from "../generated";
import { useReply } from "./useReply";

export interface Datum {
  run: number;
  suite?: string;
  case?: string;
}

interface Props {
  transport: Transport;
  view: HistoryView;
  onPick(datum: Datum): void;
}

export function HeatMap({ transport, view, onPick }: Props) {
  const [place, setPlace] = useState({ cases: 0, runs: 0, text: "" });
  const { data, error } = useReply<HeatView>(transport, { ask: "heat", span: view.span, ...place }, view);
  if (!data) return <Waiting error={error} />;
  const pager = (noun: string, extent: Extent, onTurn: (offset: number) => void) =>
    extent.total > extent.size && (
      <fieldset class="vn-paged" aria-label={noun}>
        {noun}
        <Pager page={extent} onTurn={onTurn} />
      </fieldset>
    );
  return (
    <>
      <Notices notices={error ? [{ level: "error", text: error }] : data.notices} />
      <div class="vn-line vn-under">
        {(data.cases.total > data.cases.size || place.text) && (
          <input
            type="search"
            aria-label="Find a case"
            placeholder="Find a case"
            value={place.text}
            onInput={(event) => setPlace({ ...place, cases: 0, text: event.currentTarget.value })}
          />
        )}
        <span class="vn-muted">{data.caption}</span>
        <span class="vn-gap" />
        {pager("Cases", data.cases, (cases) => setPlace({ ...place, cases }))}
        {pager("Runs, from the latest", data.runs, (runs) => setPlace({ ...place, cases: 0, runs }))}
      </div>
      {data.cases.total > 0 && <Chart transport={transport} spec={data.spec} by="run" onPick={onPick} />}
    </>
  );
}
