import type { ComponentChildren } from "preact";
import { useState } from "preact/hooks";
import type { ActOnSample } from "./CaseDetail";
import { useReview } from "./context";
import { Button, count, Icon, Stepper, useInSight, WHOLE, Words } from "./parts";
import { Editor, Rules } from "./Settle";
import type { DiffRow, SampleView } from "./views";

interface Props {
  shown: object;
  sample: SampleView;
  diff: NonNullable<SampleView["diff"]>;
  act: ActOnSample;
  expand(id: string): void;
}

const SIGNS = { same: "", changed: "~", missing: "−", new: "+", moved: "↕", tolerated: "≈", ignored: "∅" };

/** The golden beside the output. One difference at a time has the keys and the buttons. */
export function DiffTree({ shown, sample, diff, act, expand }: Props) {
  const { editable } = useReview();
  const [cursor, setCursor] = useState<number>();
  const [keptEver, setKept] = useState<string[]>([]);
  const [open, setOpen] = useState<{ difference: string; panel: "edit" | "rule" }>();
  const differences = diff.rows.flatMap((row) => row.difference ?? []);
  const at = Math.min(cursor ?? 0, differences.length - 1);
  const kept = keptEver.filter((id) => differences.includes(id));
  const close = () => setOpen(undefined);

  function controls(difference: string) {
    const panel = open?.difference === difference ? open.panel : undefined;
    const toggle = (wanted: "edit" | "rule") =>
      setOpen(panel === wanted ? undefined : { difference, panel: wanted });
    const about = { ask: "settling", ...shown, difference };
    const isKept = kept.includes(difference);
    const keep = () => {
      setKept(isKept ? kept.filter((id) => id !== difference) : [...kept, difference]);
      if (!isKept) setCursor(at + 1);
    };
    return (
      <div class="vn-controls">
        <div class="vn-line">
          <Button shortcut="a" hint="Take this into the golden" onPress={() => accept(difference)}>
            Accept
          </Button>
          <Button shortcut="x" hint="The golden is right here" pressed={isKept} onPress={keep}>
            Keep
          </Button>
          <Button
            shortcut="e"
            hint="Write the golden's value"
            pressed={panel === "edit"}
            onPress={() => toggle("edit")}
          >
            Edit
          </Button>
          {sample.takesRules && (
            <Button shortcut="r" hint="Let it pass" pressed={panel === "rule"} onPress={() => toggle("rule")}>
              Rule
            </Button>
          )}
        </div>
        {panel === "edit" && (
          <Editor
            about={about}
            onSave={(edit) => act({ ask: "merge", difference, edit }, close)}
            onClose={close}
          />
        )}
        {panel === "rule" && (
          <Rules
            about={about}
            scoped
            onPick={(offer) => act({ ask: "rule", ...offer }, close)}
            onClose={close}
          />
        )}
      </div>
    );
  }
  const accept = (difference: string) => act({ ask: "merge", difference });

  return (
    <div class="vn-diff">
      <div class="vn-diff-head">
        <span class="vn-muted">{diff.summary}</span>
        <span class="vn-gap" />
        {editable && kept.length > 0 && kept.length < diff.differences && (
          <Button onPress={() => act({ ask: "merge", kept })}>
            Accept {count(diff.differences - kept.length, "other")}
          </Button>
        )}
        {differences.length > 1 && (
          <Stepper
            noun="difference"
            keys={["p", "n"]}
            at={at}
            total={differences.length}
            onMove={setCursor}
          />
        )}
      </div>
      <div class={diff.rows.some((row) => row.path !== WHOLE) ? "vn-tree" : "vn-tree vn-whole"}>
        <div class="vn-node vn-node-head">
          <span />
          <span>{diff.against}</span>
          <span>Output</span>
        </div>
        {diff.rows.map((row) => {
          const { difference } = row;
          if (row.folded) return <Fold key={row.id} row={row} expand={expand} />;
          if (!difference) return <Node key={row.id} row={row} expand={expand} />;
          const selected = difference === differences[at];
          return (
            <Node
              key={row.id}
              row={row}
              expand={expand}
              selected={selected}
              followed={selected && cursor !== undefined}
              kept={kept.includes(difference)}
              onSelect={() => setCursor(differences.indexOf(difference))}
              onAccept={editable && !selected ? () => accept(difference) : undefined}
            >
              {editable && selected && controls(difference)}
            </Node>
          );
        })}
      </div>
    </div>
  );
}

const indent = (row: DiffRow) => ({ paddingLeft: `${Math.min(row.depth, 6) * 12 + 6}px` });

function Fold({ row, expand }: { row: DiffRow; expand(id: string): void }) {
  return (
    <button
      type="button"
      class="vn-fold"
      style={indent(row)}
      disabled={!row.expandable}
      onClick={() => expand(row.id)}
    >
      <Icon name="pending" />
      {row.label}
    </button>
  );
}

interface NodeProps {
  row: DiffRow;
  expand(id: string): void;
  selected?: boolean;
  followed?: boolean;
  kept?: boolean;
  onSelect?(): void;
  onAccept?(): void;
  children?: ComponentChildren;
}

function Node({ row, expand, selected, followed, kept, onSelect, onAccept, children }: NodeProps) {
  const { status, words, difference } = row;
  const parent = status === "changed" && !difference;
  const side = (text: string | undefined, other: "new" | "missing") =>
    text === undefined ? <i>absent</i> : words ? <Words words={words} without={other} /> : text;
  return (
    // biome-ignore lint/a11y/noStaticElementInteractions lint/a11y/useKeyWithClickEvents: n and p select from the keyboard.
    <div
      ref={useInSight<HTMLDivElement>(Boolean(followed))}
      class={`vn-node vn-is-${parent ? "parent" : status}${kept ? " vn-kept" : ""}`}
      data-path={row.path}
      aria-current={difference ? selected : undefined}
      onClick={onSelect}
    >
      <span class="vn-node-name" style={indent(row)} title={row.path}>
        <span class="vn-sign" role="img" aria-label={status} title={status}>
          {parent ? "" : SIGNS[status]}
        </span>
        <span>
          {row.section ?? (row.path === WHOLE ? "" : row.label)}
          {row.noisy && <span class="vn-tag">varies</span>}
          {kept && <span class="vn-tag">kept</span>}
          {["tolerated", "ignored", "moved"].includes(status) && <span class="vn-tag">{status}</span>}
        </span>
      </span>
      {status === "same" ? (
        <span class={row.expandable ? "vn-both vn-clip" : "vn-both"}>{row.output}</span>
      ) : parent && row.golden === row.output ? (
        <span class="vn-both" />
      ) : (
        <>
          <span class="vn-golden">{side(row.golden, "new")}</span>
          <span class="vn-new">{side(row.output, "missing")}</span>
        </>
      )}
      <span class="vn-node-tools">
        {row.expandable && (
          <Button kind="glyph" label={`Expand ${row.path}`} onPress={() => expand(row.id)}>
            <Icon name="down" />
          </Button>
        )}
        {onAccept && (
          <Button kind="glyph" label={`Accept ${row.path}`} onPress={onAccept}>
            <Icon name="take" />
          </Button>
        )}
      </span>
      {children}
    </div>
  );
}
