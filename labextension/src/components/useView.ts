import { useLayoutEffect, useRef, useState } from "preact/hooks";
import type { Query, RunView } from "../generated";
import { ask, type Transport } from "./transport";

export const NO_FILTER: Required<Query> = {
  status: "",
  tag: "",
  check: "",
  text: "",
  group: "",
  cell: "",
  sort: "status",
};

export interface Place {
  part: number;
  query: Required<Query>;
  /** The selected case's position among all that match. The page follows it. */
  at: number;
}

interface Latest {
  place: Place;
  request: number;
  loading?: Promise<void>;
  state?: string;
  /** The state that was on the screen before another process last changed it, and when that was. */
  replaced?: { state: string; at: number };
}

/** How long the reviewer needs to notice that the screen has changed by itself. */
const NOTICE_MS = 2000;

/** The headline and the page of cases, kept current. Rows keep their places until the filter changes. */
export function useView(transport: Transport, start: string | undefined, firstPart: number) {
  const [place, setPlace] = useState<Place>({ part: firstPart, query: NO_FILTER, at: 0 });
  const [view, setView] = useState<RunView>();
  const [error, setError] = useState<string>();
  const [closed, setClosed] = useState<string>();
  const [stalled, setStalled] = useState<string>();
  const [version, setVersion] = useState(0);
  const [moving, setMoving] = useState(false);
  const latest = useRef<Latest>({ place, request: 0 }).current;

  /** Settles once the screen is current: a request that a later one overtakes waits for that. */
  function load(keep: boolean, look = false): Promise<void> {
    const request = ++latest.request;
    const { part, query, at } = latest.place;
    latest.loading = ask<RunView>(transport, { ask: "view", part, query, at, keep, look }).then(
      (loaded) => {
        if (request !== latest.request) return latest.loading;
        // A case or group that is open was drawn from the same verdicts, so it is asked for again with them.
        if (latest.state !== undefined && latest.state !== loaded.state) {
          latest.replaced = { state: seen() ?? latest.state, at: performance.now() };
          setVersion((old) => old + 1);
        }
        latest.state = loaded.state;
        setView(loaded);
        setError(undefined);
        setMoving(false);
      },
      (failure: Error) => {
        if (request !== latest.request) return latest.loading;
        setError(failure.message);
        setMoving(false);
      },
    );
    return latest.loading;
  }

  /** The state that the reviewer has had time to see. An action on any other is refused. */
  function seen(): string | undefined {
    const { replaced, state } = latest;
    return replaced && performance.now() - replaced.at < NOTICE_MS ? replaced.state : state;
  }

  function go(change: Partial<Place>) {
    const at = change.at ?? latest.place.at;
    const atHand = !change.query && view && at >= view.page.offset && at < view.page.offset + view.page.size;
    if (closed && !atHand) return;
    latest.place = { ...latest.place, ...change };
    setPlace(latest.place);
    if (atHand) return;
    setMoving(true);
    load(!change.query);
  }

  function reload(keep: boolean) {
    latest.state = latest.replaced = undefined;
    setVersion((old) => old + 1);
    return load(keep);
  }

  useLayoutEffect(() => {
    const unsubscribe = transport.subscribe((pushed) => {
      if (pushed.event === "closed") return setClosed(pushed.reason);
      if (pushed.event === "stalled") return setStalled(pushed.reason);
      if (pushed.event === "attended" || !pushed.view) return load(true, true);
      const { part, query, at } = latest.place;
      if (part || query !== NO_FILTER || at >= pushed.view.page.size) return reload(false);
      latest.request++;
      latest.loading = undefined;
      latest.state = pushed.view.state;
      latest.replaced = undefined;
      setMoving(false);
      setView(pushed.view);
      setVersion((old) => old + 1);
    });
    if (start === undefined) load(false);
    else
      ask<number>(transport, { ask: "position", id: start, part: firstPart }).then(
        (at) => go({ at }),
        () => load(false),
      );
    return unsubscribe;
  }, [transport]);

  return { view, error, stalled, closed, version, place, moving, seen, go, load, reload };
}
