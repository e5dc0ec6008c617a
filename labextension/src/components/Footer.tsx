import { useEffect, useLayoutEffect, useRef, useState } from "preact/hooks";
import type { CaseRow, RunView } from "../generated";
import { Codify } from "./Codify";
import { useReview } from "./context";
import { KEYS } from "./keys";
import { Button, Icon, number } from "./parts";
import type { Actions, Said } from "./useActions";

interface Props {
  view: RunView;
  comparing: boolean;
  selected?: CaseRow;
  actions: Actions;
}

/** These speak of one suite or case, which a comparison does not single out. */
const OF_ONE = ["approve", "codify", "more"];

/** What can be done to the whole run, and what came of the last action. */
export function Footer({ view, comparing, selected, actions }: Props) {
  const { act, editable, offline } = useReview();
  const commands = view.commands.filter(({ ask }) => !offline && !(comparing && OF_ONE.includes(ask)));
  const [open, setOpen] = useState<"keys" | "codify">();
  const { said, busy, stage, dismiss } = actions;
  const { undo, redo } = view;
  return (
    <footer class="vn-footer" aria-busy={busy}>
      {open === "keys" && <Keys editable={view.editable} onClose={() => setOpen(undefined)} />}
      {open === "codify" && editable && selected && (
        <Codify index={selected.index} onClose={() => setOpen(undefined)} />
      )}
      {stage && (
        <label class="vn-line vn-stage">
          {stage[0]}: {number(stage[1])} of {number(stage[2])}
          <progress max={stage[2]} value={stage[1]} />
        </label>
      )}
      <div role="status">{said?.text && !stage && <Message said={said} onDismiss={dismiss} />}</div>
      <div class="vn-line">
        {commands.map(({ ask, label, hint, primary }) => (
          <Button
            key={ask}
            kind={primary ? "primary" : undefined}
            hint={hint}
            onPress={() => (ask === "codify" ? setOpen("codify") : act({ ask }))}
          >
            {label}
          </Button>
        ))}
        <span class="vn-gap" />
        <span class="vn-muted vn-paused">Keys resume when you stop typing</span>
        {editable && undo && (
          <Button
            kind="quiet"
            shortcut="u"
            hint={undo.description}
            onPress={() => act({ ask: "undo", ...undo })}
          >
            <span class="vn-clip">Undo: {undo.description}</span>
          </Button>
        )}
        {editable && redo && (
          <Button
            kind="quiet"
            shortcut="U"
            hint={redo.description}
            onPress={() => act({ ask: "redo", ...redo })}
          >
            Redo
          </Button>
        )}
        <Button
          kind="quiet"
          shortcut="?"
          pressed={open === "keys"}
          onPress={() => setOpen(open === "keys" ? undefined : "keys")}
        >
          Keys
        </Button>
      </div>
    </footer>
  );
}

function Message({ said, onDismiss }: { said: Said; onDismiss(): void }) {
  const { text, failed, question } = said;
  const ref = useRef<HTMLDivElement>(null);
  useEffect(() => {
    if (failed || question) ref.current?.scrollIntoView({ block: "nearest" });
    if (question) ref.current?.querySelector("button")?.focus();
  }, [failed, question]);
  // A question is about what is on the screen, so it must not outlive a move to anything else.
  useLayoutEffect(() => {
    const root = question && ref.current?.closest(".vn");
    if (!root) return;
    const leave = ({ target }: Event) => {
      if (!ref.current?.contains(target as Node)) onDismiss();
    };
    root.addEventListener("click", leave, true);
    return () => root.removeEventListener("click", leave, true);
  }, [question]);
  return (
    <div ref={ref} class={`vn-notice vn-said vn-level-${failed ? "error" : question ? "warning" : "info"}`}>
      <Icon name={failed || question ? "error" : "info"} />
      <span>{text}</span>
      {question && (
        <>
          <Button kind="primary" onPress={question.confirm}>
            {question.answer}
          </Button>
          <Button shortcut="Escape" onPress={onDismiss}>
            Cancel
          </Button>
        </>
      )}
    </div>
  );
}

function Keys({ editable, onClose }: { editable: boolean; onClose(): void }) {
  return (
    <dl class="vn-keys">
      <button type="button" hidden aria-keyshortcuts="Escape" onClick={onClose} />
      {KEYS.filter(([, , writes]) => editable || !writes).map(([keys, meaning]) => (
        <div key={keys}>
          <dt>
            {keys.split(" ").map((key) => (
              <kbd key={key}>{key}</kbd>
            ))}
          </dt>
          <dd>{meaning}</dd>
        </div>
      ))}
    </dl>
  );
}
