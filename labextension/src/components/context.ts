import { createContext } from "preact";
import { useContext, useLayoutEffect, useState } from "preact/hooks";
import type { Request, TypedValue } from "../generated";
import { ask, type Transport } from "./transport";

export interface Review {
  transport: Transport;
  /** Rises whenever what is shown may be out of date. */
  version: number;
  part: number;
  /** False in a report, while a run goes on and once the connection is gone. */
  editable: boolean;
  /** Requests go unanswered, for now or for good. */
  offline: boolean;
  closed: boolean;
  /** How many of this view's own actions have been answered. */
  acted: number;
  /** Edits that were typed and not saved, by case and path. */
  drafts: Map<string, TypedValue>;
  /** Send an action, say what came of it, and call `then` if it was done. */
  act(request: Request, then?: () => void): void;
}

export const ReviewContext = createContext<Review>(undefined as never);
export const useReview = () => useContext(ReviewContext);

export interface Loaded<T> {
  /** The last reply, which stays while the next is on its way. */
  data?: T;
  error?: string;
  /** Whether it answers the request as it is now. Only then may it be acted on. */
  current: boolean;
}

/** Ask about the selected part, and again whenever the request or the version changes. */
export function useAsk<T>(request: Request | null): Loaded<T> {
  const { transport, version, part, closed } = useReview();
  const text = request && JSON.stringify({ ...request, part });
  const key = `${version} ${text}`;
  const [state, setState] = useState<{ key?: string; text?: string; data?: T; error?: string }>({});
  const [tries, setTries] = useState(0);
  // A server that answers again says "changed", though the version may be the same.
  useLayoutEffect(() => {
    if (!state.error) return;
    return transport.subscribe((pushed) => pushed.event === "changed" && setTries((old) => old + 1));
  }, [transport, state.error]);
  useLayoutEffect(() => {
    if (!text || closed) return;
    let wanted = true;
    ask<T>(transport, JSON.parse(text)).then(
      (data) => wanted && setState({ key, text, data }),
      (error: Error) => wanted && setState({ key, error: error.message }),
    );
    return () => {
      wanted = false;
    };
  }, [transport, text, key, closed, tries]);
  if (closed && state.text !== text) return { current: true };
  return { data: state.data, error: state.error, current: state.key === key || closed };
}
