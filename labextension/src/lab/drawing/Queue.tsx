import { useState } from "preact/hooks";
import { Button, Icon, number, Words } from "../../components/parts";
import type { PanelSuite, QueuedCase } from "../../generated";
import type { Links } from "../links";

/** So that one long queue does not push the other suites' out of sight. */
const AT_FIRST = 8;

/** One suite's cases that have no golden, or differ from it. */
export function Queue({ suite, links }: { suite: PanelSuite; links: Links }) {
  const [unfolded, setUnfolded] = useState(false);
  const shown = unfolded ? suite.queue : suite.queue.slice(0, AT_FIRST);
  const open = (each?: QueuedCase) =>
    links.open({ kind: "review", path: suite.store, suite: suite.id, run: each?.run, case: each?.case });
  const folded = shown.length < suite.queue.length;
  return (
    <div class="vn-queue">
      <h4 class="vn-clip">{suite.id}</h4>
      <ul aria-label={`Cases of ${suite.id} that await review`}>
        {shown.map((each) => (
          <li key={each.case}>
            <button type="button" title={each.case} onClick={() => open(each)}>
              <span role="img" aria-label={each.status}>
                <Icon name={each.status} />
              </span>
              <span class="vn-clip">{each.case}</span>
              <span class="vn-clip vn-muted">
                <Words words={each.detail} />
              </span>
            </button>
          </li>
        ))}
      </ul>
      {suite.waiting > shown.length && (
        <Button kind="quiet" onPress={() => (folded ? setUnfolded(true) : open(shown.at(-1)))}>
          {number(suite.waiting - shown.length)} more{folded ? "" : " in the review"}
        </Button>
      )}
    </div>
  );
}
