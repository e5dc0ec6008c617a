import { useLayoutEffect, useRef } from "preact/hooks";
import { mount } from "../../components/mount";
import { Button, Notices } from "../../components/parts";
import type { Transport } from "../../components/transport";
import type { OpenedTab } from "../../generated";
import type { Target } from "../links";

export interface TabProps {
  target: Target;
  /** Or why it could not be opened. */
  opened: OpenedTab | string;
  transport: Transport;
  /** Given for a history, whose charts are a bundle of their own. */
  mountHistory?(element: HTMLElement, transport: Transport): () => void;
  retarget(target: Target): void;
}

export function Tab({ target, opened, transport, mountHistory, retarget }: TabProps) {
  const body = useRef<HTMLDivElement>(null);
  useLayoutEffect(() => {
    if (!body.current) return;
    return mountHistory ? mountHistory(body.current, transport) : mount(body.current, transport, target.case);
  }, [transport]);
  if (typeof opened === "string") {
    return (
      <div class="vn vn-fill">
        <Notices notices={[{ level: "warning", text: opened }]} />
        <p class="vn-empty">
          <Button onPress={() => retarget({ kind: target.kind, path: target.path, suite: target.suite })}>
            Try again
          </Button>
        </p>
      </div>
    );
  }
  return (
    <div class="vn-tab">
      {opened.notice && (
        <div class="vn vn-tab-notice">
          <Notices notices={[{ level: "info", text: opened.notice }]} />
        </div>
      )}
      {opened.choices.length > 1 && <RunChoice target={target} opened={opened} retarget={retarget} />}
      <div ref={body} class="vn-fill vn-tab-body" />
    </div>
  );
}

function RunChoice({
  target,
  opened,
  retarget,
}: Pick<TabProps, "target" | "retarget"> & { opened: OpenedTab }) {
  const now = { run: opened.runs.at(-1), against: opened.runs.at(-2) ?? "" };
  const choice = (field: "run" | "against", label: string) => (
    <label>
      {label}
      <select
        value={now[field]}
        onChange={(event) => retarget({ ...target, ...now, [field]: event.currentTarget.value })}
      >
        {field === "against" && <option value="">No other run</option>}
        {opened.choices.map(({ id, label }) => (
          <option key={id} value={id}>
            {label}
          </option>
        ))}
      </select>
    </label>
  );
  return (
    <div class="vn vn-run-choice">
      {choice("run", "Run")}
      {target.kind === "compare" && choice("against", "against")}
    </div>
  );
}
