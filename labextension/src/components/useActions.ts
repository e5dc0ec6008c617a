import { useRef, useState } from "preact/hooks";
import type { Message, Question, Request } from "../generated";
import { ask, type Stage, type Transport } from "./transport";

export interface Said {
  text: string;
  failed?: boolean;
  question?: { answer: string; confirm(): void };
}

export type Actions = ReturnType<typeof useActions>;

/** Actions go one at a time, and the next waits until the last one's result is on the screen. */
export function useActions(
  transport: Transport,
  shown: () => { part: number; run?: string; state?: string },
  reload: (keep: boolean) => Promise<void>,
) {
  const [said, say] = useState<Said>();
  const [busy, setBusy] = useState(false);
  const [stage, setStage] = useState<Stage>();
  const [acted, setActed] = useState(0);
  const sending = useRef(false);
  const inPlace = useRef(false);

  async function act(request: Request, then?: () => void) {
    if (sending.current) return;
    sending.current = true;
    setBusy(true);
    const sent = { ...shown(), ...request };
    try {
      const done = await ask<Message | Question>(transport, sent, setStage);
      if ("question" in done) {
        const confirm = () => act({ ...sent, confirmed: true } as Request, then);
        say({ text: done.question, question: { answer: done.answer, confirm } });
      } else {
        say({ text: done.message });
        then?.();
      }
    } catch (error) {
      say({ text: (error as Error).message, failed: true });
    }
    setStage(undefined);
    // Rows stay where they are after an action on one case, or its undo. After any other they are listed anew.
    if (!["undo", "redo"].includes(request.ask)) inPlace.current = "case" in request;
    setActed((old) => old + 1);
    await reload(inPlace.current);
    sending.current = false;
    setBusy(false);
  }

  return { act, said, busy, stage, acted, dismiss: () => say(undefined) };
}
