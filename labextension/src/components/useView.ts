import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { ask, type Transport } from "./transport";
import { NO_FILTER, type Query, type View } from "./views";

export interface Place {
  part: number;
  query: Query;
  /** The selected case's position among all that match. The page follows it. */
  at: number;
}

interface Latest {
  place: Place;
  request: number;
  loading?: Promise<void>;
  state?: string;
}

/** The headline and the page of cases, kept current. Rows keep their places until the filter changes. */
export function useView(transport: Transport, start?: string) {
  const [place, setPlace] = useState<Place>({ part: 0, query: NO_FILTER, at: 0 });
  const [view, setView] = useState<View>();
  const [error, setError] = useState<string>();
  const [closed, setClosed] = useState<string>();
  const [stalled, setStalled] = useState<string>();
  const [version, setVersion] = useState(0);
  const latest = useRef<Latest>({ place, request: 0 }).current;

  /** Settles once the screen is current: a request that a later one overtakes waits for that. */
  function load(keep: boolean, look = false): Promise<void> {
    const request = ++latest.request;
    const { part, query, at } = latest.place;
    latest.loading = ask<View>(transport, { ask: "view", part, query, at, keep, look }).then(
      (loaded) => {
        if (request !== latest.request) return latest.loading;
        // A case or group that is open was drawn from the same verdicts, so it is asked for again with them.
        if (latest.state !== undefined && latest.state !== loaded.state) setVersion((old) => old + 1);
        latest.state = loaded.state;
        setView(loaded);
        setError(undefined);
      },
      (failure: Error) => {
        if (request !== latest.request) return latest.loading;
        setError(failure.message);
      },
    );
    return latest.loading;
  }

  function go(change: Partial<Place>) {
    const at = change.at ?? latest.place.at;
    const atHand = !change.query && view && at >= view.page.offset && at < view.page.offset + view.page.size;
    if (closed && !atHand) return;
    latest.place = { ...latest.place, ...change };
    setPlace(latest.place);
    if (!atHand) load(!change.query);
  }

  function reload(keep: boolean) {
    latest.state = undefined;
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
      setView(pushed.view);
      setVersion((old) => old + 1);
    });
    if (start === undefined) load(false);
    else
      ask<number>(transport, { ask: "position", id: start }).then(
        (at) => go({ at }),
        () => load(false),
      );
    return unsubscribe;
  }, [transport]);

  return { view, error, stalled, closed, version, place, go, load, reload };
}
