import { useEffect, useLayoutEffect, useState } from "preact/hooks";
import type { Query, TypedValue } from "../generated";
import { Cases } from "./Cases";
import { Compare } from "./Compare";
import { ReviewContext } from "./context";
import { Footer } from "./Footer";
import { GroupList } from "./Groups";
import { Headline } from "./Headline";
import { Metrics } from "./Metrics";
import { Button, Notices, selectedRow, Waiting } from "./parts";
import type { Transport } from "./transport";
import { useActions } from "./useActions";
import { NO_FILTER, useView } from "./useView";

type Tab = "cases" | "groups" | "metrics" | "compare";

interface Props {
  transport: Transport;
  start?: string;
  part: number;
  /** The screen is not as keys that were typed ahead expect it. */
  onSurprise(): void;
}

export function App({ transport, start, part, onSurprise }: Props) {
  const { view, error, stalled, closed, version, place, moving, seen, go, load, reload } = useView(
    transport,
    start,
    part,
  );
  const actions = useActions(transport, () => ({ part: place.part, run: view?.id, state: seen() }), reload);
  const [chosen, setTab] = useState<Tab>();
  const [drafts] = useState(() => new Map<string, TypedValue>());
  const offline = closed ?? stalled;
  const { said } = actions;
  useEffect(() => setTab(undefined), [view?.compares]);
  useLayoutEffect(() => {
    if (said?.failed || said?.question) onSurprise();
  }, [said]);
  useLayoutEffect(() => (offline ? onSurprise : undefined), [offline]);
  if (!view) return <Waiting error={error ?? closed} />;

  const { summary } = view;
  const running = view.progress !== null;
  const tabs: [Tab, string, string][] = [["cases", "Cases", "c"]];
  if (summary?.hasGoldens && !running) tabs.push(["groups", "Differences", "g"]);
  if (summary && !running) tabs.push(["metrics", "Metrics", "m"]);
  if (view.compares && !running) tabs.push(["compare", "Compare", "v"]);
  const wanted = chosen ?? (view.compares && start === undefined ? "compare" : "cases");
  const tab = tabs.some(([name]) => name === wanted) ? wanted : "cases";
  const list = (query: Query) => {
    go({ query: { ...NO_FILTER, ...query }, at: 0 });
    setTab("cases");
  };
  const review = {
    transport,
    version,
    part: place.part,
    editable: view.editable && !running && !offline,
    offline: Boolean(offline),
    closed: Boolean(closed),
    acted: actions.acted,
    drafts,
    act: actions.act,
  };

  return (
    <ReviewContext.Provider value={review}>
      <Headline
        view={view}
        comparing={tab === "compare"}
        onPart={(part) => go({ part, query: NO_FILTER, at: 0 })}
        onNewer={() => actions.act({ ask: "open_newer" }, () => go({ part: 0, query: NO_FILTER, at: 0 }))}
      />
      <div class="vn-notices">
        {offline && <Notices notices={[{ level: "warning", text: offline }]} />}
        {error && !offline && <Notices notices={[{ level: "error", text: error }]} />}
        <Notices notices={view.notices} />
        {summary && tab !== "compare" && <Notices notices={summary.notices} />}
      </div>
      {tabs.length > 1 && (
        <nav class="vn-tabs" aria-label="Views">
          {tabs.map(([name, label, key]) => (
            <Button
              key={name}
              kind="quiet"
              shortcut={key}
              pressed={name === tab}
              onPress={() => setTab(name)}
            >
              {label}
            </Button>
          ))}
        </nav>
      )}
      {summary && tab === "cases" && (
        <Cases
          key={`${view.id} ${place.part}`}
          view={view}
          summary={summary}
          place={place}
          go={go}
          moving={moving}
          onStale={() => load(true)}
        />
      )}
      {tab === "groups" && <GroupList key={place.part} onShow={(group) => list({ group })} />}
      {tab === "metrics" && <Metrics key={place.part} onShow={list} />}
      {tab === "compare" && <Compare key={place.part} />}
      <Footer
        view={view}
        comparing={tab === "compare"}
        selected={selectedRow(view.page, place.at)}
        actions={actions}
      />
    </ReviewContext.Provider>
  );
}
