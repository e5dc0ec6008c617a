import { useEffect, useRef, useState } from "preact/hooks";
import { Chart, hideTooltip } from "../components/Chart";
import { Button, Notices, Waiting } from "../components/parts";
import type { Transport } from "../components/transport";
import type { HistoryView, Span, TrendCharts } from "../generated";
import { LeadingRegression } from "./Edits";
import { Headline } from "./Headline";
import { type Datum, HeatMap } from "./HeatMap";
import { type Opening, OpenRun } from "./OpenRun";
import { Runs } from "./Runs";
import { useReply } from "./useReply";

interface Props {
  transport: Transport;
  /** The view to start from, where it is at hand. */
  first?: HistoryView;
}

export function History({ transport, first }: Props) {
  const [span, setSpan] = useState<Span | undefined>(first?.span);
  const [version, setVersion] = useState(0);
  const [closed, setClosed] = useState<string>();
  const [stalled, setStalled] = useState<string>();
  const [tab, setTab] = useState<"Cases" | "Runs">("Cases");
  const [opening, setOpening] = useState<Opening>();
  const opener = useRef<Element | null>(null);
  const atHand = first && span === first.span && !version;
  const request = atHand ? null : ({ ask: "history", span } as const);
  const { data: view, error } = useReply<HistoryView>(transport, request, version, first);
  const refresh = () => setVersion((old) => old + 1);

  useEffect(
    () =>
      transport.subscribe((pushed) => {
        if (pushed.event === "closed") setClosed(pushed.reason);
        else if (pushed.event === "stalled") setStalled(pushed.reason);
        else if (pushed.event === "changed" && !pushed.view) refresh();
      }),
    [transport],
  );
  useEffect(() => {
    if (!opening && opener.current instanceof HTMLElement) opener.current.focus({ preventScroll: true });
  }, [opening]);

  const problem = closed ?? stalled ?? error;
  if (!view) return <Waiting error={problem} />;

  const { charts, regression, runs } = view;
  const open = (chosen: Opening) => {
    if (closed) return;
    hideTooltip();
    opener.current = document.activeElement;
    setOpening(chosen);
  };
  const pick = (datum: Datum) => {
    const run = runs.find(({ number }) => number === datum.run);
    if (run) open({ run, suite: datum.suite, case: datum.case });
  };
  const chart = (spec: TrendCharts["cost"]) =>
    spec && <Chart transport={transport} spec={spec} by="run" onPick={pick} />;
  const shown = JSON.stringify(view.span);

  return (
    <>
      {opening && (
        <OpenRun
          transport={transport}
          span={view.span}
          opening={opening}
          onBack={() => setOpening(undefined)}
        />
      )}
      <div hidden={Boolean(opening)}>
        <Headline
          view={view}
          span={span ?? view.span}
          closed={Boolean(closed)}
          onSpan={setSpan}
          onRefresh={refresh}
        />
        {problem && <Notices notices={[{ level: "error", text: problem }]} />}
        <Notices notices={view.notices} />
        {charts ? (
          <>
            {chart(charts.rate)}
            {regression && <LeadingRegression regression={regression} onOpen={open} />}
            <div class="vn-pair">{[...charts.metrics, charts.cost, charts.latency].map(chart)}</div>
            <nav class="vn-tabs" aria-label="Details">
              {(["Cases", "Runs"] as const).map((name) => (
                <Button key={name} kind="quiet" pressed={name === tab} onPress={() => setTab(name)}>
                  {name}
                </Button>
              ))}
            </nav>
            {tab === "Cases" && <HeatMap key={shown} transport={transport} view={view} onPick={pick} />}
            {tab === "Runs" && <Runs key={shown} runs={runs} onOpen={open} />}
          </>
        ) : (
          <p class="vn-empty">{view.empty}</p>
        )}
      </div>
    </>
  );
}
