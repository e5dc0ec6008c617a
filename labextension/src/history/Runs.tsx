import { useState } from "preact/hooks";
import { Badge, Icon, Pager } from "../components/parts";
import type { RunRow } from "../generated";
import type { Opening } from "./OpenRun";

const SIZE = 12;

/** All that the charts show, for a keyboard or a screen reader. */
export function Runs({ runs, onOpen }: { runs: RunRow[]; onOpen(opening: Opening): void }) {
  const [offset, setOffset] = useState(0);
  const rows = runs.slice(offset, offset + SIZE);
  return (
    <>
      <div class="vn-scroll">
        <table class="vn-runs" aria-label="Runs, newest first">
          <thead>
            <tr>
              <th>Run (UTC)</th>
              <th>Cases</th>
              <th class="vn-figure">Checks passed</th>
              <th class="vn-figure vn-spare">95% interval</th>
              <th class="vn-figure vn-spare">Cost</th>
              <th class="vn-figure vn-spare">Latency</th>
              <th>Notes</th>
            </tr>
          </thead>
          <tbody>
            {rows.map((run) => (
              <tr key={run.number} onClick={() => onOpen({ run })}>
                <td>
                  <button type="button" aria-label={`Open the run of ${run.time}`} onKeyDown={moveFocus}>
                    {run.time}
                  </button>
                </td>
                <td>
                  <Icon name={run.status} /> {run.tally}
                </td>
                <td class="vn-figure">{run.whole ? run.rate : <span class="vn-muted">({run.rate})</span>}</td>
                <td class="vn-figure vn-spare vn-muted">{run.interval}</td>
                <td class="vn-figure vn-spare">{run.cost}</td>
                <td class="vn-figure vn-spare">{run.latency}</td>
                <td class="vn-notes">
                  {run.regression && (
                    <Badge status={run.open ? "regressed" : "pending"}>{run.regression}</Badge>
                  )}
                  {run.notes.join(" · ")}
                </td>
              </tr>
            ))}
          </tbody>
        </table>
      </div>
      <div class="vn-line vn-under">
        <span class="vn-gap" />
        <Pager page={{ offset, size: SIZE, total: runs.length }} onTurn={setOffset} />
      </div>
    </>
  );
}

function moveFocus(event: KeyboardEvent) {
  if (event.key !== "ArrowDown" && event.key !== "ArrowUp") return;
  event.preventDefault();
  const row = (event.target as Element).closest("tr");
  const next = event.key === "ArrowDown" ? row?.nextElementSibling : row?.previousElementSibling;
  next?.querySelector("button")?.focus();
}
