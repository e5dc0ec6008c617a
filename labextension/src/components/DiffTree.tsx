import { type ComponentChildren, Fragment } from "preact";
import { useState } from "preact/hooks";
import type { DiffView, SampleView, TreeRow } from "../generated";
import type { ActOnSample } from "./CaseDetail";
import { useReview } from "./context";
import { Editor } from "./Editor";
import { isMarkdown, Markdown, RenderedSwitch } from "./Markdown";
import { Button, count, Icon, Stepper, useInSight, WHOLE, Words } from "./parts";
import { Rules } from "./Settle";

interface Props {
  shown: { case: number; repeat: number };
  expanded: string[];
  draftOf(path: string): string;
  sample: SampleView;
  diff: DiffView;
  act: ActOnSample;
  expand(id: string): void;
}

type Panel = "edit" | "rule";

const SIGNS = { same: "", changed: "~", missing: "−", new: "+", moved: "↕", tolerated: "≈", ignored: "∅" };

/** The golden beside the output. One difference at a time has the keys and the buttons. */
export function DiffTree({ shown, expanded, draftOf, sample, diff, act, expand }: Props) {
  const review = useReview();
  const editable = review.editable && sample.usable;
  const [cursor, setCursor] = useState<number>();
  const [open, setOpen] = useState<{ row: string; panel: Panel }>();
  const [rendered, setRendered] = useState<string[]>([]);
  const [unfolded, setUnfolded] = useState<string[]>([]);
  const isRendered = (path: string) =>
    diff.rows.some((row) => row.texts && row.path === path && rendered.includes(path));
  const rows = diff.rows.filter((row) => !(row.prose && rendered.length && isRendered(row.path)));
  const differences = rows.flatMap((row) => row.difference ?? []);
  const at = Math.min(cursor ?? 0, differences.length - 1);
  const { kept } = diff;
  const close = () => setOpen(undefined);
  const accept = (difference: string) => act({ ask: "merge", difference });
  const panelOf = (row: TreeRow) => (open?.row === row.id ? open.panel : undefined);
  const toggle = (row: TreeRow, panel: Panel) =>
    setOpen(panelOf(row) === panel ? undefined : { row: row.id, panel });
  const select = (to: number) => {
    if (to !== at) close();
    setCursor(to);
  };

  const draft = (row: TreeRow) => draftOf(row.prose ? row.id : row.path);

  const editor = (row: TreeRow) =>
    panelOf(row) === "edit" && (
      <Editor
        about={{ ...shown, row: row.id, expanded }}
        place={draft(row)}
        difference={row.difference}
        act={act}
        onClose={close}
      />
    );

  function controls(row: TreeRow, difference: string) {
    const isKept = kept.includes(difference);
    const keep = () => act({ ask: "keep", difference, kept: !isKept }, () => isKept || select(at + 1));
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
            pressed={panelOf(row) === "edit"}
            onPress={() => toggle(row, "edit")}
          >
            Edit
          </Button>
          {sample.takesRules && (
            <Button
              shortcut="r"
              hint="Let it pass"
              pressed={panelOf(row) === "rule"}
              onPress={() => toggle(row, "rule")}
            >
              Rule
            </Button>
          )}
        </div>
        {editor(row)}
        {panelOf(row) === "rule" && (
          <Rules
            about={{ ask: "settling", ...shown, difference }}
            scoped
            onPick={(offer) => act({ ask: "rule", ...offer }, close)}
            onClose={close}
          />
        )}
      </div>
    );
  }

  /** The switch between a long text's passages and its Markdown. A very long text comes only on request. */
  function renderedSwitch(head: TreeRow) {
    if (head.texts ? !head.texts.some(isMarkdown) && !isRendered(head.path) : !head.expandable) return null;
    const on = rendered.includes(head.path);
    const press = () => {
      if (!head.texts) expand(head.id);
      setRendered(on ? rendered.filter((path) => path !== head.path) : [...rendered, head.path]);
    };
    return <RenderedSwitch on={on} onPress={press} />;
  }

  /** The request names what to leave, so it is offered only when every difference has a row. */
  function acceptText(head: TreeRow) {
    const all = diff.rows.filter((row) => row.difference);
    const left = all.flatMap(({ path, difference = "" }) =>
      path !== head.path || kept.includes(difference) ? difference : [],
    );
    const taken = all.length - left.length;
    if (!editable || taken < 2 || all.length < diff.differences) return null;
    return (
      <Button onPress={() => act({ ask: "merge", kept: left })}>Accept {count(taken, "passage")}</Button>
    );
  }

  function proseHead(row: TreeRow) {
    const sides = isRendered(row.path) ? row.texts : undefined;
    return (
      <Fragment key={row.id}>
        {row.label !== WHOLE && (
          <div class="vn-node" data-path={row.path}>
            <span class="vn-node-name" style={indent(row)} title={row.path}>
              <span class="vn-sign" />
              <span>
                {row.section ?? row.label}
                {row.status === "tolerated" && <span class="vn-tag">tolerated</span>}
              </span>
            </span>
            <span class="vn-prose-head">
              {acceptText(row)}
              {renderedSwitch(row)}
            </span>
          </div>
        )}
        {sides && (
          <div class="vn-rendered">
            {[diff.against, "Output"].map((name, side) => (
              <div key={name}>
                <h4>{name}</h4>
                <Markdown text={sides[side] ?? ""} beside={sides[1 - side]} />
              </div>
            ))}
          </div>
        )}
      </Fragment>
    );
  }

  function node(row: TreeRow) {
    const { difference } = row;
    const common = { row, expand, draft: review.drafts.has(draft(row)) };
    if (isProseHead(row)) return proseHead(row);
    if (row.folded && unfolded.includes(row.id))
      return <Node key={row.id} {...common} row={{ ...row, expandable: false }} />;
    // A fold that has its text with it opens here, so also in a saved page.
    if (row.folded && row.words)
      return (
        <Fold
          key={row.id}
          row={{ ...row, expandable: true }}
          expand={(id) => setUnfolded([...unfolded, id])}
        />
      );
    if (row.folded) return <Fold key={row.id} row={row} expand={expand} />;
    if (!difference) {
      const onEdit = editable && row.golden !== undefined ? () => toggle(row, "edit") : undefined;
      return (
        <Node key={row.id} {...common} onEdit={onEdit}>
          {onEdit && panelOf(row) === "edit" && <div class="vn-controls">{editor(row)}</div>}
        </Node>
      );
    }
    const selected = difference === differences[at];
    const isKept = kept.includes(difference);
    return (
      <Node
        key={row.id}
        {...common}
        selected={selected}
        followed={selected && (cursor !== undefined || row.prose)}
        kept={isKept}
        noisy={diff.noisy.includes(difference)}
        onSelect={() => select(differences.indexOf(difference))}
        onAccept={editable && !selected && !isKept ? () => accept(difference) : undefined}
      >
        {editable && selected && controls(row, difference)}
      </Node>
    );
  }

  const wholeText = rows.find((row) => row.label === WHOLE && isProseHead(row));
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
        {wholeText && renderedSwitch(wholeText)}
        {differences.length > 1 && (
          <Stepper noun="difference" keys={["p", "n"]} at={at} total={differences.length} onMove={select} />
        )}
      </div>
      <div class={diff.rows.some((row) => row.path !== WHOLE) ? "vn-tree" : "vn-tree vn-whole"}>
        {!wholeText && (
          <div class="vn-node vn-node-head">
            <span />
            <span>{diff.against}</span>
            <span>Output</span>
          </div>
        )}
        {rows.map(node)}
      </div>
    </div>
  );
}

/** The row that names a long text has no values of its own: its passages follow it. */
const isProseHead = (row: TreeRow) =>
  !row.prose && !row.folded && row.golden === undefined && row.output === undefined;

const indent = (row: TreeRow) => ({ paddingLeft: `${Math.min(row.depth, 6) * 12 + 6}px` });

function Fold({ row, expand }: { row: TreeRow; expand(id: string): void }) {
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
  row: TreeRow;
  expand(id: string): void;
  selected?: boolean;
  followed?: boolean;
  kept?: boolean;
  noisy?: boolean;
  draft: boolean;
  onEdit?(): void;
  onSelect?(): void;
  onAccept?(): void;
  children?: ComponentChildren;
}

function Node(props: NodeProps) {
  const { row, expand, selected, followed, kept, noisy, draft, onSelect, onAccept, onEdit, children } = props;
  const { status, words, difference } = row;
  const parent = status === "changed" && !difference;
  const side = (text: string | undefined, other: "new" | "missing") =>
    text === undefined ? <i>absent</i> : words ? <Words words={words} without={other} /> : text;
  const name = row.prose ? row.label || row.path : row.path;
  return (
    // biome-ignore lint/a11y/noStaticElementInteractions lint/a11y/useKeyWithClickEvents: n and p select from the keyboard.
    <div
      ref={useInSight<HTMLDivElement>(Boolean(followed))}
      class={`vn-node vn-is-${parent ? "parent" : status}${kept ? " vn-kept" : ""}${row.expandable ? " vn-closed" : ""}`}
      data-path={row.path}
      aria-current={difference ? selected : undefined}
      onClick={onSelect}
    >
      <span
        class={row.prose ? "vn-prose" : "vn-node-name"}
        style={indent(row)}
        title={row.prose ? undefined : row.path}
      >
        <span class="vn-sign" role="img" aria-label={status} title={status}>
          {parent ? "" : SIGNS[status]}
        </span>
        <span>
          {row.prose ? (
            <Words words={words ?? []} />
          ) : (
            (row.section ?? (row.label === WHOLE ? "" : row.label))
          )}
          {noisy && <span class="vn-tag">varies</span>}
          {kept && <span class="vn-tag">kept</span>}
          {draft && <span class="vn-tag">draft</span>}
          {["tolerated", "ignored", "moved"].includes(status) && <span class="vn-tag">{status}</span>}
          {row.note && <span class="vn-note">{row.note}</span>}
        </span>
      </span>
      {row.prose ? null : parent && row.golden === row.output ? (
        <span class="vn-both" />
      ) : (
        <>
          <span class="vn-golden">{side(row.golden, "new")}</span>
          <span class="vn-new">{side(row.output, "missing")}</span>
        </>
      )}
      <span class="vn-node-tools">
        {row.expandable && (
          <Button kind="glyph" label={`Expand ${name}`} onPress={() => expand(row.id)}>
            <Icon name="down" />
          </Button>
        )}
        {onEdit && (
          <Button kind="glyph" label={`Edit ${row.path}`} onPress={onEdit}>
            <Icon name="edit" />
          </Button>
        )}
        {onAccept && (
          <Button kind="glyph" label={`Accept ${name}`} onPress={onAccept}>
            <Icon name="take" />
          </Button>
        )}
      </span>
      {children}
    </div>
  );
}
