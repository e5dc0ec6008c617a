import { Button, Icon } from "../components/parts";
import type { HistoryView, Span } from "../generated";

interface Props {
  view: HistoryView;
  span: Span;
  closed: boolean;
  onSpan(span: Span): void;
  onRefresh(): void;
}

export function Headline({ view, span, closed, onSpan, onRefresh }: Props) {
  const { latest } = view;
  const lengths = [...new Set([10, 30, 100, 500, span.last ?? 10])].sort((a, b) => a - b);
  return (
    <header class="vn-headline">
      <div class="vn-line">
        <Icon name={latest?.status ?? "info"} />
        <strong class="vn-title">{view.title}</strong>
        {latest && <span class="vn-tally">{latest.text}</span>}
        <span class="vn-gap" />
        <fieldset class="vn-line" disabled={closed} aria-label="Runs to show">
          {view.hasExperiments && (
            <label class="vn-muted">
              <input
                type="checkbox"
                checked={span.experiments}
                onChange={(event) => onSpan({ ...span, experiments: event.currentTarget.checked })}
              />
              Experiments
            </label>
          )}
          {view.suites.length > 1 && (
            <select
              aria-label="Suite"
              value={span.suite ?? ""}
              onChange={(event) => onSpan({ ...span, suite: event.currentTarget.value || null })}
            >
              <option value="">All suites</option>
              {view.suites.map((suite) => (
                <option key={suite} value={suite}>
                  {suite}
                </option>
              ))}
            </select>
          )}
          {latest && (
            <select
              aria-label="Number of runs"
              value={span.last ?? ""}
              onChange={(event) => onSpan({ ...span, last: Number(event.currentTarget.value) || null })}
            >
              {lengths.map((length) => (
                <option key={length} value={length}>
                  Last {length}
                </option>
              ))}
              <option value="">All runs</option>
            </select>
          )}
          <Button disabled={closed} onPress={onRefresh}>
            Refresh
          </Button>
        </fieldset>
      </div>
      <div class="vn-facts">{view.facts.join(" · ")}</div>
      <div class="vn-meter" />
    </header>
  );
}
