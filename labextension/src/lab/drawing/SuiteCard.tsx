import { Button, count, Icon } from "../../components/parts";
import type { PanelSuite, TrendBar } from "../../generated";
import type { Links, Target } from "../links";

export function SuiteCard({ suite, links }: { suite: PanelSuite; links: Links }) {
  const { id, last, trend, file } = suite;
  const open = (kind: Target["kind"]) => () => links.open({ kind, path: suite.store, suite: id });
  const inCell = file.endsWith(".ipynb");
  return (
    <li class="vn-suite" aria-label={id}>
      <button
        type="button"
        class="vn-suite-main"
        title={`Review the latest run of ${id}`}
        onClick={open("review")}
      >
        <Icon name={last?.status ?? "pending"} />
        <strong class="vn-clip">{id}</strong>
        <Trend runs={trend} />
        <span class="vn-suite-tally">
          {last?.tally ?? `No finished run · ${count(suite.goldens, "golden")}`}
          {last && (
            <span class="vn-muted" title={`Last run: ${new Date(last.started).toLocaleString()}`}>
              {age(last.started)}
            </span>
          )}
        </span>
      </button>
      {suite.outdated > 0 && <p class="vn-suite-outdated vn-outdated">Out of date, run again</p>}
      <div class="vn-suite-links">
        {(inCell || suite.command) && (
          <Button
            kind={suite.outdated ? "primary" : "quiet"}
            hint={
              inCell ? "Run its cell as CI would, in a new kernel" : "Run it in a terminal, with nbvibe run"
            }
            onPress={() => links.run(suite)}
          >
            Run
          </Button>
        )}
        <Button kind="quiet" hint="Set its runs or variants side by side" onPress={open("compare")}>
          Compare
        </Button>
        <Button kind="quiet" hint="Pass rate, cost and latency over time" onPress={open("history")}>
          History
        </Button>
        {file && (
          <Button kind="quiet" hint={`Go to it in ${file}`} onPress={() => links.jump(suite)}>
            {inCell ? "Cell" : "File"}
          </Button>
        )}
      </div>
    </li>
  );
}

/** A bar for each run, green as high as the share of its cases that passed. */
function Trend({ runs }: { runs: TrendBar[] }) {
  const shares = runs.map(({ passed }) => `${Math.floor(passed * 100)}%`).join(", ");
  return (
    <span class="vn-trend" role="img" aria-label={`Cases passed in each run: ${shares || "none yet"}`}>
      {runs.map(({ id, started, status, tally, passed }) => (
        <span key={id} class={`vn-${status}`} title={`${new Date(started).toLocaleString()}: ${tally}`}>
          <span style={{ height: `${passed * 100}%` }} />
        </span>
      ))}
    </span>
  );
}

function age(time: string): string {
  const minutes = Math.floor((Date.now() - Date.parse(time)) / 60_000);
  if (minutes < 60) return minutes < 1 ? "now" : `${minutes} min`;
  return minutes < 2880 ? `${Math.floor(minutes / 60)} h` : `${Math.floor(minutes / 1440)} days`;
}
