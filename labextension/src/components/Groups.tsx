import type { ComponentChildren } from "preact";
import { useState } from "preact/hooks";
import { useAsk, useReview } from "./context";
import { Button, count, field, number, Stepper, useInSight, Waiting } from "./parts";
import { Rules } from "./Settle";
import type { Groups, GroupView } from "./views";

/** A run's differences as a few decisions, with the accuracy of each field beside them. */
export function GroupList({ onShow }: { onShow(group: string): void }) {
  const review = useReview();
  const { data, error, current } = useAsk<Groups>({ ask: "groups" });
  const [cursor, setCursor] = useState(0);
  const [ruling, setRuling] = useState<string>();
  if (!data) return <Waiting error={error} />;
  const { groups } = data;
  const at = Math.min(cursor, groups.length - 1);
  const close = () => setRuling(undefined);
  return (
    <div class="vn-split vn-grouped" aria-busy={!current}>
      <section class="vn-detail" aria-label="Grouped differences">
        <div class="vn-detail-head">
          <strong>{count(groups.length, "kind")} of difference</strong>
          <span class="vn-gap" />
          <Stepper noun="group" keys={["k", "j"]} at={at} total={groups.length} onMove={setCursor} />
        </div>
        <ul class="vn-scroll">
          {groups.map((group, index) => {
            const key = (name: string) => (index === at ? name : undefined);
            const rule = () => {
              setCursor(index);
              setRuling(ruling === group.id ? undefined : group.id);
            };
            return (
              <Group key={group.id} group={group} selected={index === at}>
                <div class="vn-line">
                  {review.editable && (
                    <>
                      <Button
                        shortcut={key("a")}
                        hint="Take this difference, and no other, into these goldens"
                        onPress={() => current && review.act({ ask: "accept_group", group: group.id })}
                      >
                        Accept in {count(group.cases, "case")}
                      </Button>
                      <Button shortcut={key("r")} pressed={ruling === group.id} onPress={rule}>
                        Rule
                      </Button>
                    </>
                  )}
                  <Button kind="quiet" shortcut={key("o")} onPress={() => onShow(group.id)}>
                    Show cases
                  </Button>
                </div>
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
          {!groups.length && <li class="vn-empty">No output differs from its golden.</li>}
          {data.leftOut && <li class="vn-empty">{data.leftOut}</li>}
        </ul>
      </section>
      <Accuracy fields={data.accuracy} />
    </div>
  );
}

function Group(props: { group: GroupView; selected: boolean; children: ComponentChildren }) {
  const { pattern, kind, golden, output, cases, examples } = props.group;
  return (
    <li class="vn-group" aria-current={props.selected} ref={useInSight<HTMLLIElement>(props.selected)}>
      <div class="vn-line">
        <code class="vn-pattern">{field(pattern)}</code>
        {golden === null ? (
          <span class={`vn-tag vn-kind-${kind}`}>{kind}</span>
        ) : (
          <code>
            <del>{golden}</del> → <ins>{output}</ins>
          </code>
        )}
        <span class="vn-gap" />
        <strong>{count(cases, "case")}</strong>
      </div>
      <p class="vn-muted vn-clip">{examples}</p>
      {props.children}
    </li>
  );
}

function Accuracy({ fields }: { fields: Groups["accuracy"] }) {
  return (
    <section class="vn-detail vn-accuracy" aria-label="Field accuracy">
      <div class="vn-detail-head">
        <strong>Field accuracy</strong>
      </div>
      <ul class="vn-scroll">
        {fields.map(({ pattern, matched, present, percent }) => (
          <li key={pattern}>
            <code class="vn-clip" title={pattern}>
              {field(pattern)}
            </code>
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
