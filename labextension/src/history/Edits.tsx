import { Button, Icon, Words } from "../components/parts";
import type { EditView, RegressionView } from "../generated";
import type { Opening } from "./OpenRun";

export function Edits({ edits }: { edits: EditView[] }) {
  return (
    <ul class="vn-edits">
      {edits.map(({ text, words }) => (
        <li key={text}>
          <span class="vn-tag">{text}</span>
          {words && (
            <pre class="vn-text vn-scroll">
              <Words words={words} />
            </pre>
          )}
        </li>
      ))}
    </ul>
  );
}

interface Props {
  regression: RegressionView;
  onOpen(opening: Opening): void;
}

export function LeadingRegression({ regression, onOpen }: Props) {
  const { title, open, run, others } = regression;
  return (
    <section class="vn-regression" data-open={String(open)} aria-label={title}>
      <div class="vn-line">
        <Icon name={open ? "regressed" : "info"} />
        <strong>{title}</strong>
        <span class="vn-muted">{[`${run.time} UTC`, regression.commits].filter(Boolean).join(" · ")}</span>
        <span class="vn-gap" />
        <Button onPress={() => onOpen({ run, suite: regression.suite, case: regression.case })}>
          Open this run
        </Button>
      </div>
      <p>{regression.broke}</p>
      <p class="vn-muted">{regression.since}</p>
      <Edits edits={regression.edits} />
      {others.map((text) => (
        <p key={text} class="vn-muted">
          {text}
        </p>
      ))}
    </section>
  );
}
