import type { ComponentChildren } from "preact";
import { useEffect, useRef, useState } from "preact/hooks";
import type { Action, CaseDetailView, SampleView, Status } from "../generated";
import { Checks } from "./Checks";
import { useAsk, useReview } from "./context";
import { DiffTree } from "./DiffTree";
import { Editor } from "./Editor";
import { Answer } from "./Markdown";
import { Badge, Button, field, Icon, Notices, Passages, Waiting, WHOLE } from "./parts";
import { Scan } from "./Scan";
import { Divergence, Timeline } from "./Trace";
import type { Without } from "./transport";
import { Unsupported } from "./Unsupported";

interface Props {
  index: number;
  /** The case was blessed from the keyboard. */
  onSettled(): void;
  onLoaded(status: Status): void;
  children: ComponentChildren;
}

interface Choice {
  index: number;
  repeat: number | null;
  expanded: string[];
}

export type SampleAction = Without<Action, "case" | "repeat" | "stamp">;
/** Sends an action with the case, sample and golden that are on the screen. */
export type ActOnSample = (request: SampleAction, then?: () => void) => void;

/**
 * The golden's stamp as the reviewer saw it. It follows their own actions, and another process's change only once
 * they have acknowledged it, so that a button pressed before then writes nothing.
 */
function useSeenStamp(data: CaseDetailView | undefined, current: boolean): [string | undefined, () => void] {
  const { acted } = useReview();
  const [acknowledged, acknowledge] = useState(0);
  const seen = useRef<{ since: string; stamp: string }>(null);
  const since = `${data?.index} ${acted} ${acknowledged}`;
  if (data && current && seen.current?.since !== since) seen.current = { since, stamp: data.stamp };
  return [seen.current?.stamp, () => acknowledge(acknowledged + 1)];
}

export function CaseDetail({ index, onSettled, onLoaded, children }: Props) {
  const review = useReview();
  const [chosen, choose] = useState<Choice>();
  const choice = chosen?.index === index ? chosen : { index, repeat: null, expanded: [] };
  const { repeat, expanded } = choice;
  const { data, error, current } = useAsk<CaseDetailView>({ ask: "case", case: index, repeat, expanded });
  const [stamp, acknowledge] = useSeenStamp(data, current);
  const [editing, setEditing] = useState(false);
  useEffect(() => setEditing(false), [index]);
  useEffect(() => {
    if (data && current) onLoaded(data.status);
  }, [data]);
  if (!data) {
    return (
      <section class="vn-detail" aria-busy={!current}>
        <div class="vn-detail-head">{children}</div>
        <Waiting error={error} />
      </section>
    );
  }
  const { sample, answers } = data;
  const shown = { case: data.index, repeat: sample?.repeat ?? 0 };
  const draftOf = (path: string) => JSON.stringify([review.part, data.id, path]);
  const act: ActOnSample = (request, then) => {
    if (!current || stamp === undefined) return;
    // The same sample stays on the screen, even if another needs a look more once this is done.
    if (answers.length > 1) choose({ ...choice, repeat: sample?.repeat ?? null });
    const about = { ...shown, stamp };
    review.act({ ...about, ...request }, then);
  };
  const expand = (id: string) => expanded.includes(id) || choose({ ...choice, expanded: [...expanded, id] });
  const more = () => expand("texts");
  const place = answers.findIndex((answer) => answer.repeat === sample?.repeat);
  // An output is read before the verdicts on it, except that a short list of checks can head a diff.
  const outputFirst = !sample?.diff || data.checks.some(({ labelling }) => labelling);
  const checks = (
    <Checks key={sample?.repeat} checks={data.checks} mixed={answers.length > 1} act={act} onMore={more} />
  );
  return (
    <section class="vn-detail" aria-label="Case" aria-busy={!current}>
      <div class="vn-detail-head">
        <strong class="vn-case-id">{data.id}</strong>
        <Badge status={data.status}>{data.word}</Badge>
        {data.tags.map((tag) => (
          <span key={tag} class="vn-tag">
            {tag}
          </span>
        ))}
        <span class="vn-gap" />
        {children}
        {review.editable && sample?.usable && (
          <Button
            shortcut={sample.diff?.differences ? undefined : "e"}
            hint="Write the whole golden by hand"
            pressed={editing}
            onPress={() => setEditing(!editing)}
          >
            Edit golden
          </Button>
        )}
        {review.editable && sample?.blessable && (
          <Button
            kind={sample.needsGolden && data.status !== "outdated" ? "primary" : undefined}
            shortcut="b"
            hint="Make this output the golden"
            onPress={(byKey) => act({ ask: "bless" }, byKey ? onSettled : undefined)}
          >
            Bless
          </Button>
        )}
      </div>
      <div class="vn-case-body">
        {data.files.length > 0 && <Scan key="scan" owner={data.index} files={data.files} />}
        <div class="vn-scroll vn-reading" key={data.index}>
          {review.editable && stamp !== data.stamp && (
            <p class="vn-notice vn-level-warning">
              <Icon name="error" />
              <span>The golden was changed elsewhere while this case was open. This is the new one.</span>
              <Button onPress={acknowledge}>OK</Button>
            </p>
          )}
          <Notices notices={data.notices} />
          <Passages passages={data.input} onMore={more} />
          {review.editable && editing && sample && (
            <Editor about={shown} place={draftOf(WHOLE)} act={act} onClose={() => setEditing(false)} />
          )}
          {answers.length > 1 && (
            <nav class="vn-answers" aria-label="Samples">
              {answers.map((answer, position) => (
                <button
                  key={answer.repeat}
                  type="button"
                  class="vn-chip"
                  aria-pressed={position === place}
                  aria-keyshortcuts={position === (place + 1) % answers.length ? "s" : undefined}
                  onClick={() => choose({ index, repeat: answer.repeat, expanded: [] })}
                >
                  <Icon name={answer.status} />
                  {answer.label}
                </button>
              ))}
            </nav>
          )}
          {!outputFirst && checks}
          {sample?.problem && <Notices notices={[{ level: "error", text: sample.problem }]} />}
          {sample?.traceback && <pre class="vn-text">{sample.traceback}</pre>}
          {sample?.diff && (
            <DiffTree
              key={sample.repeat}
              shown={shown}
              expanded={expanded}
              draftOf={draftOf}
              sample={sample}
              diff={sample.diff}
              act={act}
              expand={expand}
            />
          )}
          {sample?.trace?.divergence && <Divergence divergence={sample.trace.divergence} />}
          <Noise noise={data.noise} act={act} />
          {sample && <Output sample={sample} onMore={() => expand("output")} />}
          {sample?.thinking && (
            <details class="vn-output" onToggle={() => sample.thinking.endsWith("…") && more()}>
              <summary>Thinking</summary>
              <pre class="vn-text">{sample.thinking}</pre>
            </details>
          )}
          {outputFirst && checks}
          {sample?.trace && (
            <Timeline
              key={sample.repeat}
              trace={sample.trace}
              expand={sample.trace.fixed ? undefined : expand}
            />
          )}
          {sample && <Passages passages={sample.meta} onMore={more} />}
          {sample && <p class="vn-facts">{sample.facts.join(" · ")}</p>}
        </div>
      </div>
    </section>
  );
}

function Noise({ noise, act }: { noise: CaseDetailView["noise"]; act: ActOnSample }) {
  const { editable } = useReview();
  if (!noise.length) return null;
  return (
    <div class="vn-noise">
      <h4>Varies by itself between samples</h4>
      {noise.map(({ pattern, values, offers }) => (
        <div key={pattern} class="vn-line">
          <code>{field(pattern)}</code>
          <code class="vn-muted vn-clip">{values.join(", ")}</code>
          <span class="vn-gap" />
          {editable &&
            offers.map((offer) => (
              <Button
                key={offer.label}
                hint={`Add this rule for ${offer.path}`}
                onPress={() => act({ ask: "rule", ...offer })}
              >
                {offer.label}
              </Button>
            ))}
        </div>
      ))}
    </div>
  );
}

function Output({ sample, onMore }: { sample: SampleView; onMore(): void }) {
  if (sample.output === null) return null;
  const marked = sample.unsupported.length > 0;
  return (
    <details class="vn-output" open={!sample.diff?.differences || marked}>
      <summary>Output</summary>
      {marked ? <Unsupported stretches={sample.unsupported} /> : <Answer text={sample.output} />}
      {sample.clipped && <Button onPress={onMore}>Show more</Button>}
    </details>
  );
}
