import { useState } from "preact/hooks";
import type { ChangePreview } from "../generated";
import { useAsk, useReview } from "./context";
import { Button, Icon, Notices, number, Waiting } from "./parts";

/** Note the selected case's experiment, after seeing what it does to the other goldens. */
export function Codify({ index, onClose }: { index: number; onClose(): void }) {
  const { act } = useReview();
  const { data, error, current } = useAsk<ChangePreview>({ ask: "change", case: index });
  const [note, setNote] = useState("");
  if (!data) return <Waiting error={error} />;
  const save = () => current && act({ ask: "codify", case: index, note }, onClose);
  return (
    <section class="vn-codify" aria-label="Codify the change">
      <strong>Codify the change to {data.title}</strong>
      <Notices notices={[data.verdict]} />
      {data.rows.length > 0 && <Sweep rows={data.rows} />}
      <div class="vn-line">
        {data.sweepable && (
          <Button onPress={() => act({ ask: "sweep", case: index })}>Sweep the other goldens</Button>
        )}
        <input
          type="text"
          aria-label="Note"
          placeholder="What changed, and why"
          value={note}
          onInput={(event) => setNote(event.currentTarget.value)}
          onKeyDown={(event) => event.key === "Enter" && !event.isComposing && save()}
        />
        <Button kind="primary" onPress={save}>
          {data.risky ? "Save despite failures" : "Save the change"}
        </Button>
        <Button shortcut="Escape" onPress={onClose}>
          Cancel
        </Button>
      </div>
    </section>
  );
}

function Sweep({ rows }: { rows: ChangePreview["rows"] }) {
  return (
    <div class="vn-scroll vn-matrix">
      <table aria-label="Sweep">
        <thead>
          <tr>
            {["Case", "Status", "Match", "Changed", "Missing", "New"].map((head) => (
              <th key={head}>{head}</th>
            ))}
          </tr>
        </thead>
        <tbody>
          {rows.map(({ id, status, word, reason, counts }) => (
            <tr key={id}>
              <th scope="row" title={reason}>
                {id} <span class="vn-muted">{reason}</span>
              </th>
              <td>
                <Icon name={status} /> {word}
              </td>
              {counts.map((each, column) => (
                <td key={column}>{number(each)}</td>
              ))}
            </tr>
          ))}
        </tbody>
      </table>
    </div>
  );
}
