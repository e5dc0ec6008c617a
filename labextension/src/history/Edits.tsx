import { Button, Icon, Words } from "../components/parts";
import type { Edit, Opening, Regression, RunRow } from "./views";

export function Edits({ edits }: { edits: Edit[] }) {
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
  regression: Regression;
  run: RunRow;
  onOpen(opening: Opening): void;
}

export function FirstRegression({ regression, run, onOpen }: Props) {
  return (
    <section class="vn-regression" aria-label="First regression">
      <div class="vn-line">
        <Icon name="regressed" />
        <strong>First regression</strong>
        <span class="vn-muted">{[`${run.time} UTC`, regression.commits].filter(Boolean).join(" · ")}</span>
        <span class="vn-gap" />
        <Button onPress={() => onOpen({ run, suite: regression.suite, case: regression.case })}>
          Open this run
        </Button>
      </div>
      <p>{regression.broke}</p>
      <p class="vn-muted">{regression.since}</p>
      <Edits edits={regression.edits} />
    </section>
  );
}
