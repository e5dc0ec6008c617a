/** Writing one value of the golden by hand. */

import { useState } from "preact/hooks";
import type { EditValues, GetEditValues, TypedValue } from "../generated";
import type { SampleAction } from "./CaseDetail";
import { useAsk, useReview } from "./context";
import { Button, useFocusOn, Waiting } from "./parts";

interface Props {
  /** Names the sample, and the row of its diff. */
  about: Omit<GetEditValues, "ask">;
  /** Names the draft. */
  place: string;
  /** Given for a value that the golden lacks, which only its difference can place. */
  difference?: string;
  act(request: SampleAction, then: () => void): void;
  onClose(): void;
}

const same = (one: TypedValue, other: TypedValue | null) =>
  one.text === other?.text && one.json === other.json;

/** What was typed is a draft until it is saved, also when the editor is closed or its case is left. */
export function Editor({ about, place, difference, act, onClose }: Props) {
  const { drafts } = useReview();
  const { data, error } = useAsk<EditValues>({ ask: "editing", ...about });
  const [draft, setDraft] = useState(drafts.get(place));
  const ref = useFocusOn("textarea", Boolean(data));
  const cancel = (
    <Button shortcut="Escape" hint="What you typed is kept as a draft" onPress={onClose}>
      Cancel
    </Button>
  );
  const start = data?.golden ?? data?.output;
  if (!data || !start) {
    return (
      <div class="vn-panel" data-editing>
        <Waiting error={error} />
        <div>{cancel}</div>
      </div>
    );
  }
  const { golden, output, steps } = data;
  const edit = draft ?? start;
  const change = (to: TypedValue) => {
    if (same(to, start)) drafts.delete(place);
    else drafts.set(place, to);
    setDraft(to);
  };
  const save = () =>
    act(steps ? { ask: "set_value", steps, edit } : { ask: "merge", difference, edit }, () => {
      drafts.delete(place);
      onClose();
    });
  const origin = same(edit, golden)
    ? "This is the golden's value."
    : same(edit, output)
      ? `This is the output's value.${golden ? "" : " The golden has none here."}`
      : "Your draft, not saved yet.";
  return (
    // biome-ignore lint/a11y/noStaticElementInteractions: the key saves from any of the controls inside.
    <div
      class="vn-panel"
      ref={ref}
      data-editing
      onKeyDown={(event) => {
        if (event.key !== "Enter" || !(event.ctrlKey || event.metaKey)) return;
        event.preventDefault();
        save();
      }}
    >
      <div class="vn-line">
        <span class="vn-muted">{origin}</span>
        <span class="vn-gap" />
        {golden && !same(edit, golden) && (
          <Button kind="quiet" onPress={() => change(golden)}>
            Use the golden
          </Button>
        )}
        {output && !same(edit, output) && !same(output, golden) && (
          <Button kind="quiet" onPress={() => change(output)}>
            Use the output
          </Button>
        )}
      </div>
      <textarea
        aria-label="The golden's new value"
        rows={Math.min(10, 1 + edit.text.split("\n").length + Math.floor(edit.text.length / 80))}
        spellcheck={false}
        value={edit.text}
        onInput={(event) => change({ ...edit, text: event.currentTarget.value })}
      />
      <div class="vn-line">
        <Button kind="primary" onPress={save}>
          Save
        </Button>
        {cancel}
        <label>
          <input type="checkbox" checked={edit.json} onChange={() => change({ ...edit, json: !edit.json })} />
          Read as JSON
        </label>
        <span class="vn-gap" />
        <span class="vn-muted">Ctrl+Enter saves</span>
      </div>
    </div>
  );
}
