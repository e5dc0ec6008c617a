import { useState } from "preact/hooks";
import type { CheckView, Labelling } from "../generated";
import type { ActOnSample } from "./CaseDetail";
import { useReview } from "./context";
import { Button, Excerpt, Icon, useFocusOn } from "./parts";

interface Props {
  checks: CheckView[];
  mixed: boolean;
  act: ActOnSample;
  onMore(): void;
}

/** Each check's verdict on the case, with what it said of the sample on the screen. */
export function Checks({ checks, mixed, act, onMore }: Props) {
  // The keys go to the first judge that has no label yet, so that they work through them all.
  const open = checks.findIndex(({ labelling }) => labelling?.agrees === null);
  const keyed = open < 0 ? checks.findLastIndex(({ labelling }) => labelling) : open;
  return (
    <ul class="vn-checks" aria-label="Checks">
      {checks.map((check, position) => (
        <li key={position}>
          <Icon name={check.status} />
          <div>
            <div class="vn-line">
              <code>{check.description}</code>
              <span class={`vn-${check.status}`}>{check.word}</span>
              <span class="vn-muted">{[check.passes, check.baseline].filter(Boolean).join(" · ")}</span>
              {mixed && check.passed !== null && check.passed !== (check.status === "passed") && (
                <span class="vn-tag">this sample {check.passed ? "passed" : "failed"}</span>
              )}
            </div>
            {check.detail && <Excerpt text={check.detail} onMore={onMore} />}
            {check.reasoning && <Excerpt text={check.reasoning} onMore={onMore} />}
            {check.scores.length > 0 && (
              <div class="vn-line">
                {check.scores.map((score) => (
                  <span key={score} class="vn-tag">
                    {score}
                  </span>
                ))}
              </div>
            )}
            {check.labelling && (
              <Labels
                labelling={check.labelling}
                passed={check.passed}
                keyed={position === keyed}
                check={position}
                act={act}
              />
            )}
            {check.raw && (
              <details>
                <summary>Judge's reply</summary>
                <pre class="vn-text">{check.raw}</pre>
              </details>
            )}
          </div>
        </li>
      ))}
    </ul>
  );
}

function Labels({
  labelling,
  passed,
  keyed,
  check,
  act,
}: {
  labelling: Labelling;
  passed: boolean | null;
  keyed: boolean;
  check: number;
  act: ActOnSample;
}) {
  const { editable } = useReview();
  const { agrees, reason, example, rates } = labelling;
  const [asking, setAsking] = useState(false);
  const close = () => setAsking(false);
  return (
    <>
      {editable && (
        <div class="vn-line vn-labels">
          <span class="vn-muted">The judge {passed ? "passed" : "failed"} this sample.</span>
          <Button
            shortcut={keyed ? "y" : undefined}
            pressed={agrees === true}
            onPress={() => act({ ask: "label", check, agrees: true }, close)}
          >
            Agree
          </Button>
          <Button
            shortcut={keyed ? "w" : undefined}
            pressed={agrees === false}
            onPress={() => setAsking(true)}
          >
            Disagree
          </Button>
          {example && <span class="vn-tag">calibration example</span>}
          {agrees !== null && !example && labelling.teachable && (
            <Button
              kind="quiet"
              hint="Show the judge this sample, with your verdict, in later runs"
              onPress={() => act({ ask: "promote", check })}
            >
              Use as an example
            </Button>
          )}
        </div>
      )}
      {editable && asking && (
        <Reason
          start={agrees ? "" : reason}
          onSave={(text) => act({ ask: "label", check, agrees: false, reason: text }, close)}
          onClose={close}
        />
      )}
      {!asking && agrees === false && <p>The reviewer disagrees{reason ? `: ${reason}` : "."}</p>}
      {rates && <p class="vn-muted">{rates}</p>}
    </>
  );
}

function Reason({ start, onSave, onClose }: { start: string; onSave(text: string): void; onClose(): void }) {
  const [text, setText] = useState(start);
  return (
    <div class="vn-line vn-why" ref={useFocusOn("input")} data-editing>
      <input
        type="text"
        aria-label="Why the judge is wrong"
        placeholder="Why is the judge wrong? (optional)"
        value={text}
        onInput={(event) => setText(event.currentTarget.value)}
        onKeyDown={(event) => event.key === "Enter" && !event.isComposing && onSave(text)}
      />
      <Button kind="primary" onPress={() => onSave(text)}>
        Save
      </Button>
      <Button shortcut="Escape" onPress={onClose}>
        Cancel
      </Button>
    </div>
  );
}
