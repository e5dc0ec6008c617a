import { Button, count, Icon, Notices, number, Waiting } from "../../components/parts";
import type { PanelView } from "../../generated";
import type { Links } from "../links";
import { Queue } from "./Queue";
import { SuiteCard } from "./SuiteCard";

/** `state` is a project, or why there is none. */
export function Panel({ state, links }: { state?: PanelView | string; links: Links }) {
  if (state === undefined)
    return (
      <div class="vn vn-fill vn-project">
        <Waiting />
      </div>
    );
  const failed = typeof state === "string";
  const problems = failed ? [state] : state.problems;
  return (
    <div class="vn vn-fill vn-project">
      <header class="vn-project-head">
        <strong class="vn-clip">{failed ? "Vibecheck" : state.name}</strong>
        <Button kind="glyph" label="Look for suites again" onPress={links.refresh}>
          <svg class="vn-icon" viewBox="0 0 16 16" aria-hidden="true">
            <path d="M13 8a5 5 0 1 1-1.6-3.7M12 1.8v3h-3" />
          </svg>
        </Button>
      </header>
      <Notices notices={problems.slice(0, 5).map((text) => ({ level: "error", text }))} />
      {problems.length > 5 && (
        <p class="vn-empty">And {count(problems.length - 5, "more problem")}. See them with: nbvibe status</p>
      )}
      {!failed && <Sections project={state} links={links} />}
    </div>
  );
}

function Sections({ project: { suites }, links }: { project: PanelView; links: Links }) {
  if (!suites.length) {
    return (
      <div class="vn-empty">
        <p>
          No suites here yet. Save a notebook with a <code>%%vibecheck</code> cell, or start from an example.
        </p>
        <Button kind="primary" onPress={links.newNotebook}>
          New vibecheck notebook
        </Button>
      </div>
    );
  }
  const waiting = suites.reduce((sum, suite) => sum + suite.waiting, 0);
  const outdated = suites.reduce((sum, suite) => sum + suite.outdated, 0);
  return (
    <>
      <details open class="vn-project-section">
        <summary>
          Suites <span class="vn-tag">{number(suites.length)}</span>
        </summary>
        <ul aria-label="Suites">
          {suites.map((suite) => (
            <SuiteCard key={suite.id} suite={suite} links={links} />
          ))}
        </ul>
      </details>
      <details open class="vn-project-section">
        <summary>
          Review queue <span class="vn-tag">{number(waiting)}</span>
        </summary>
        {suites.map((suite) => suite.waiting > 0 && <Queue key={suite.id} suite={suite} links={links} />)}
        {outdated > 0 && (
          <p class="vn-empty">
            <Icon name="outdated" /> Left out: {count(outdated, "case")} out of date.
          </p>
        )}
        {!waiting && !outdated && (
          <p class="vn-empty">
            <Icon name="passed" /> Nothing awaits review.
          </p>
        )}
      </details>
    </>
  );
}
