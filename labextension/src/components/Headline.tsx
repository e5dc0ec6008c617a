import type { RunView } from "../generated";
import { useReview } from "./context";
import { Button, Icon, number } from "./parts";

interface Props {
  view: RunView;
  comparing: boolean;
  onPart(part: number): void;
  onNewer(): void;
}

export function Headline({ view, comparing, onPart, onNewer }: Props) {
  const { part, offline } = useReview();
  const { progress, parts } = view;
  const summary = comparing ? null : view.summary;
  const several = parts.length > 1 && !comparing;
  return (
    <header class="vn-headline">
      <div class="vn-line">
        {summary && <Icon name={progress ? "pending" : summary.status} />}
        <strong class="vn-title">{view.title}</strong>
        {summary && <span class="vn-tally">{summary.tally}</span>}
        {view.labels.map((label) => (
          <span key={label} class="vn-tag">
            {label}
          </span>
        ))}
        <span class="vn-gap" />
        {/* Up here it moves nothing when it appears, as it may under a pointer that is about to click. */}
        {view.newer && !offline && (
          <span class="vn-newer">
            A newer run exists.
            <Button hint={`The run of ${view.newer}`} onPress={onNewer}>
              Open it
            </Button>
          </span>
        )}
        <span class={progress ? "vn-muted" : "vn-muted vn-started"} title={`Run ${view.id}`}>
          {progress ? `${number(progress.done)} of ${number(progress.total)} samples` : view.started}
        </span>
      </div>
      {summary && <div class="vn-facts">{summary.facts.join(" · ")}</div>}
      {several && (
        <nav class="vn-parts" aria-label="Suites and variants">
          {parts.map(({ name, status, tally }, index) => (
            <button
              key={name}
              type="button"
              class="vn-chip"
              aria-pressed={index === part}
              title={tally}
              onClick={() => onPart(index)}
            >
              <Icon name={status} />
              {name}
            </button>
          ))}
        </nav>
      )}
      {progress ? (
        <progress aria-label="Samples taken" max={progress.total || 1} value={progress.done} />
      ) : (
        <div class="vn-meter" aria-hidden="true">
          {summary?.counts.map(({ status, count }) => (
            <span key={status} class={`vn-${status}`} style={{ flexGrow: count }} />
          ))}
        </div>
      )}
    </header>
  );
}
