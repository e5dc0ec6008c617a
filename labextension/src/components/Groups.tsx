import type { ComponentChildren } from "preact";
import { useEffect, useState } from "preact/hooks";
import type { AccuracyView, Action, GroupsView, GroupView } from "../generated";
import { useAsk, useReview } from "./context";
import { Button, count, field, number, Stepper, useInSight, Waiting } from "./parts";
import { Rules } from "./Settle";
import { ask } from "./transport";

const FIRST_VALUES = 4;

/** A run's differences as a few decisions, with the accuracy of each field and the rules beside them. */
export function GroupList({ onShow }: { onShow(group: string): void }) {
  const review = useReview();
  const { data, error, current } = useAsk<GroupsView>({ ask: "groups" });
  const [cursor, setCursor] = useState<{ id?: string; at: number }>({ at: 0 });
  const [ruling, setRuling] = useState<string>();
  if (!data) return <Waiting error={error} />;
  const { groups } = data;
  // The selection follows its group when the list changes, and stays in place once that is settled.
  const found = groups.findIndex(({ id }) => id === cursor.id);
  const at = found < 0 ? Math.min(cursor.at, groups.length - 1) : found;
  if (groups[at]?.id !== cursor.id) setCursor({ id: groups[at]?.id, at: Math.max(at, 0) });
  const close = () => setRuling(undefined);
  const select = (to: number) => {
    if (to !== at) close();
    setCursor({ id: groups[to]?.id, at: to });
  };
  const act = (request: Action) => current && review.act(request);
  return (
    <div class="vn-split vn-grouped" aria-busy={!current}>
      <section class="vn-detail" aria-label="Grouped differences">
        <div class="vn-detail-head">
          <strong>{count(groups.length, "kind")} of difference</strong>
          <span class="vn-gap" />
          <Stepper noun="group" keys={["k", "j"]} at={at} total={groups.length} onMove={select} />
        </div>
        <ul class="vn-scroll">
          {groups.map((group, index) => {
            const key = (name: string) => (index === at ? name : undefined);
            return (
              <Group key={group.id} group={group} selected={index === at} onSelect={() => select(index)}>
                <div class="vn-line vn-decisions">
                  {review.editable && (
                    <>
                      <Button
                        shortcut={key("a")}
                        disabled={!group.accepts}
                        hint="Take this difference, and no other, into these goldens"
                        onPress={() => act({ ask: "accept_group", group: group.id })}
                      >
                        {acceptLabel(group)}
                      </Button>
                      <Button
                        shortcut={key("x")}
                        pressed={group.kept}
                        hint="Keep the goldens' values, and hold bulk actions back from them"
                        onPress={() => act({ ask: "keep_group", group: group.id, kept: !group.kept })}
                      >
                        {group.kept ? "Kept" : "Keep"}
                      </Button>
                      <Button
                        shortcut={key("r")}
                        pressed={ruling === group.id}
                        onPress={() => setRuling(ruling === group.id ? undefined : group.id)}
                      >
                        Rule
                      </Button>
                    </>
                  )}
                  <Button kind="quiet" shortcut={key("o")} onPress={() => onShow(group.id)}>
                    Show cases
                  </Button>
                </div>
                {review.editable && !group.kept && group.skips.length > 0 && (
                  <p class="vn-muted">{group.skips.join(" ")}</p>
                )}
                {ruling === group.id && review.editable && (
                  <Rules
                    about={{ ask: "group_rules", group: group.id }}
                    onPick={(offer) => review.act({ ask: "rule", ...offer }, close)}
                    onClose={close}
                  />
                )}
              </Group>
            );
          })}
          {!groups.length && !data.leftOut && <li class="vn-empty">No output differs from its golden.</li>}
          {data.leftOut && <li class="vn-empty">{data.leftOut}</li>}
        </ul>
      </section>
      <div class="vn-beside-groups">
        <Accuracy first={data.accuracy} current={current} />
        <RuleList rules={data.rules} onRemove={(rule) => act({ ask: "remove_rule", rule })} />
      </div>
    </div>
  );
}

function acceptLabel({ accepts, cases }: GroupView) {
  if (!accepts) return "Accept";
  return `Accept in ${accepts < cases ? `${number(accepts)} of ` : ""}${count(cases, "case")}`;
}

function Group(props: {
  group: GroupView;
  selected: boolean;
  onSelect(): void;
  children: ComponentChildren;
}) {
  const { path, kind, how, cases, values, distinct } = props.group;
  const [open, setOpen] = useState(false);
  const shown = open ? values : values.slice(0, FIRST_VALUES);
  const hidden = distinct - shown.length;
  // Pressing any of its buttons selects it too, and so does tabbing to one.
  return (
    <li
      class="vn-group"
      aria-current={props.selected}
      ref={useInSight<HTMLLIElement>(props.selected)}
      onClickCapture={props.onSelect}
      onKeyUp={(event) => event.key === "Tab" && props.onSelect()}
    >
      <div class="vn-line">
        <code class="vn-pattern">{field(path)}</code>
        <span class={`vn-tag vn-kind-${kind}`}>{`${kind} ${how}`.trim()}</span>
        <span class="vn-gap" />
        <strong>{count(cases, "case")}</strong>
      </div>
      <ul class="vn-values">
        {shown.map(({ golden, output, cases }, index) => (
          <li key={index}>
            <code>
              {golden !== null && <del>{golden}</del>}
              {golden !== null && output !== null && " → "}
              {output !== null && <ins>{output}</ins>}
            </code>
            <span class="vn-muted vn-clip">{cases}</span>
          </li>
        ))}
      </ul>
      {hidden > 0 && (
        <p class="vn-muted">
          {open ? (
            `And ${number(hidden)} more. Show cases has them all.`
          ) : (
            <Button kind="quiet" onPress={() => setOpen(true)}>
              {count(hidden, "more value")}
            </Button>
          )}
        </p>
      )}
      {props.children}
    </li>
  );
}

function RuleList({ rules, onRemove }: { rules: GroupsView["rules"]; onRemove(id: string): void }) {
  const { editable } = useReview();
  if (!rules.length) return null;
  return (
    <section class="vn-detail vn-rules" aria-label="Clicked rules">
      <div class="vn-detail-head">
        <strong>Clicked rules</strong>
      </div>
      <ul class="vn-scroll">
        {rules.map((rule) => (
          <li key={rule.id}>
            <p>
              <code>{field(rule.path)}</code>: {rule.effect}{" "}
              <span class="vn-muted">in {rule.case ?? "every case"}</span>
            </p>
            {editable && (
              <Button
                kind="quiet"
                hint="Compare this field without the rule"
                onPress={() => onRemove(rule.id)}
              >
                Remove
              </Button>
            )}
          </li>
        ))}
      </ul>
    </section>
  );
}

/** In a large suite it comes after the groups, by many short requests, so that clicks get in between. */
function Accuracy({ first, current }: { first: AccuracyView; current: boolean }) {
  const { transport, part, closed } = useReview();
  const [later, setLater] = useState<{ of: AccuracyView; view?: AccuracyView; error?: string }>();
  const { view = first, error } = later?.of === first ? later : {};
  const { fields } = view;
  useEffect(() => {
    if (fields || error || !current || closed) return;
    let wanted = true;
    ask<AccuracyView>(transport, { ask: "accuracy", part }).then(
      (next) => wanted && setLater({ of: first, view: next }),
      (failure: Error) => wanted && setLater({ of: first, error: failure.message }),
    );
    return () => {
      wanted = false;
    };
  }, [view, current]);
  return (
    <section class="vn-detail vn-accuracy" aria-label="Field accuracy">
      <div class="vn-detail-head">
        <strong>Field accuracy</strong>
      </div>
      {!fields && <Waiting error={error} />}
      <ul class="vn-scroll">
        {fields?.map(({ pattern, matched, present, percent }) => (
          <li key={pattern}>
            <code>{field(pattern)}</code>
            <span class="vn-muted">
              {number(matched)}/{number(present)}
            </span>
            <span>{percent}</span>
            <div class="vn-meter" aria-hidden="true">
              {matched > 0 && <span class="vn-passed" style={{ flexGrow: matched }} />}
              {matched < present && <span class="vn-failed" style={{ flexGrow: present - matched }} />}
            </div>
          </li>
        ))}
      </ul>
    </section>
  );
}
