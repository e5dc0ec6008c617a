/** The two ways to settle a difference that need more than a click: an edit by hand and a rule. */
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { useAsk } from "./context";
import { Button, field, Waiting } from "./parts";
import type { Request } from "./transport";
import type { Offer, Settling } from "./views";

interface Edit {
  text: string;
  json: boolean;
}

function useFocusOn(selector: string, ready: boolean) {
  const ref = useRef<HTMLDivElement>(null);
  useLayoutEffect(() => {
    if (ready) ref.current?.querySelector<HTMLElement>(selector)?.focus();
  }, [selector, ready]);
  return ref;
}

export function Editor(props: { about: Request; onSave(edit: Edit): void; onClose(): void }) {
  const { data, error } = useAsk<Settling>(props.about);
  const [changed, setEdit] = useState<Edit>();
  const ref = useFocusOn("textarea", Boolean(data));
  const edit = changed ?? (data && { text: data.text, json: data.json });
  if (!edit) return <Waiting error={error} />;
  return (
    <div class="vn-panel" ref={ref}>
      <textarea
        aria-label="The golden's new value"
        rows={Math.min(10, edit.text.split("\n").length + Math.floor(edit.text.length / 80))}
        spellcheck={false}
        value={edit.text}
        onInput={(event) => setEdit({ ...edit, text: event.currentTarget.value })}
        onKeyDown={(event) => {
          if (event.key !== "Enter" || event.shiftKey || event.isComposing) return;
          event.preventDefault();
          props.onSave(edit);
        }}
      />
      <div class="vn-line">
        <Button
          kind="primary"
          hint="Enter saves; Shift+Enter starts a new line"
          onPress={() => props.onSave(edit)}
        >
          Save
        </Button>
        <Button shortcut="Escape" onPress={props.onClose}>
          Cancel
        </Button>
        <label>
          <input
            type="checkbox"
            checked={edit.json}
            onChange={() => setEdit({ ...edit, json: !edit.json })}
          />
          Read as JSON
        </label>
      </div>
    </div>
  );
}

export function Rules(props: {
  about: Request;
  scoped?: boolean;
  onPick(offer: Offer): void;
  onClose(): void;
}) {
  const { data, error } = useAsk<Pick<Settling, "offers">>(props.about);
  const [ownCase, setOwnCase] = useState(false);
  const ref = useFocusOn("button", Boolean(data));
  if (!data) return <Waiting error={error} />;
  return (
    <div class="vn-panel" ref={ref}>
      {data.offers.map((offer, position) => (
        <div key={offer.label} class="vn-line">
          <Button
            shortcut={`${position + 1}`}
            onPress={() => props.onPick({ ...offer, ownCase: ownCase || offer.ownCase })}
          >
            {offer.label}
          </Button>
          <span class="vn-muted">
            <code>{field(offer.path)}</code> in {ownCase || offer.ownCase ? "this case" : "every case"}
          </span>
        </div>
      ))}
      {!data.offers.length && <p class="vn-muted">No rule would settle this.</p>}
      <div class="vn-line">
        <Button shortcut="Escape" onPress={props.onClose}>
          Cancel
        </Button>
        {props.scoped && data.offers.some((offer) => !offer.ownCase) && (
          <label>
            <input type="checkbox" checked={ownCase} onChange={() => setOwnCase(!ownCase)} />
            Only for this case
          </label>
        )}
      </div>
    </div>
  );
}
