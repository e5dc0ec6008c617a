import { useEffect, useRef } from "preact/hooks";
import { mount } from "../components/mount";
import { Button, Icon, Notices, Waiting } from "../components/parts";
import type { Transport } from "../components/transport";
import type { AskReview, PastRunView, RunName, Span } from "../generated";
import { Edits } from "./Edits";
import { useReply } from "./useReply";

/** A run to open, and the suite and case to open it at. */
export interface Opening {
  run: RunName;
  suite?: string;
  case?: string;
}

interface Props {
  transport: Transport;
  span: Span;
  opening: Opening;
  onBack(): void;
}

/** One past run in the place of the charts: what changed at it, and its review. */
export function OpenRun({ transport, span, opening, onBack }: Props) {
  const { id, variant, time } = opening.run;
  const { data, error } = useReply<PastRunView>(transport, { ask: "run", span, run: id, variant });
  const [top, review] = [useRef<HTMLDivElement>(null), useRef<HTMLDivElement>(null)];
  const stored = Boolean(data && !data.missing);

  useEffect(() => top.current?.querySelector("button")?.focus(), []);
  useEffect(() => {
    if (!stored || !review.current) return;
    const suite = opening.suite ?? span.suite;
    const within: Transport = {
      request: (request, onStage) =>
        transport.request(
          { ask: "review", run: id, suite, request: request as AskReview["request"] },
          onStage,
        ),
      // A view that is pushed is the history's own.
      subscribe: (listener) =>
        transport.subscribe((pushed) => (pushed.event === "changed" && pushed.view) || listener(pushed)),
    };
    return mount(review.current, within, opening.case);
  }, [stored]);

  return (
    <>
      <div ref={top} class="vn-opened">
        <div class="vn-line">
          <Button onPress={onBack} label="Back to the history">
            <Icon name="left" />
            History
          </Button>
          <strong>Run of {time} UTC</strong>
          <span class="vn-muted">{data?.facts.join(" · ")}</span>
        </div>
        {data && <Edits edits={data.edits} />}
      </div>
      {!data && <Waiting error={error} />}
      {data?.missing && <Notices notices={[{ level: "info", text: data.missing }]} />}
      <div ref={review} />
    </>
  );
}
