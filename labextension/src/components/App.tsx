import { useEffect, useState } from "preact/hooks";
import { Cases } from "./Cases";
import { Compare } from "./Compare";
import { ReviewContext } from "./context";
import { Footer } from "./Footer";
import { GroupList } from "./Groups";
import { Headline } from "./Headline";
import { Button, Notices, selectedRow, Waiting } from "./parts";
import type { Transport } from "./transport";
import { useActions } from "./useActions";
import { useView } from "./useView";
import { NO_FILTER } from "./views";

type Tab = "cases" | "groups" | "compare";

export function App({ transport, start }: { transport: Transport; start?: string }) {
  const { view, error, stalled, closed, version, place, go, load, reload } = useView(transport, start);
  const actions = useActions(transport, { part: place.part, run: view?.id }, reload);
  const [chosen, setTab] = useState<Tab>();
  useEffect(() => setTab(undefined), [view?.compares]);
  if (!view) return <Waiting error={error ?? closed} />;

  const { summary } = view;
  const running = view.progress !== null;
  const tabs: [Tab, string, string][] = [["cases", "Cases", "c"]];
  if (summary?.hasGoldens && !running) tabs.push(["groups", "Differences", "g"]);
  if (view.compares && !running) tabs.push(["compare", "Compare", "v"]);
  const wanted = chosen ?? (view.compares ? "compare" : "cases");
  const tab = tabs.some(([name]) => name === wanted) ? wanted : "cases";
  const offline = closed ?? stalled;
  const review = {
    transport,
    version,
    part: place.part,
    editable: view.editable && !running && !offline,
    offline: Boolean(offline),
    closed: Boolean(closed),
    act: actions.act,
  };

  return (
    <ReviewContext.Provider value={review}>
      <Headline
        view={view}
        comparing={tab === "compare"}
        onPart={(part) => go({ part, query: NO_FILTER, at: 0 })}
      />
      {offline && <Notices notices={[{ level: "warning", text: offline }]} />}
      {error && !offline && <Notices notices={[{ level: "error", text: error }]} />}
      <Notices notices={view.notices} />
      {summary && tab !== "compare" && <Notices notices={summary.notices} />}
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
          onStale={() => load(true)}
        />
      )}
      {tab === "groups" && (
        <GroupList
          key={place.part}
          onShow={(group) => {
            go({ query: { ...NO_FILTER, group }, at: 0 });
            setTab("cases");
          }}
        />
      )}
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
