/** A case's images and PDFs, beside what was read from them. Python draws each page; this shows, zooms and pans it. */

import { useEffect, useLayoutEffect, useRef, useState } from "preact/hooks";
import type { ScanFile, ScanPage } from "../generated";
import { useReview } from "./context";
import { Button, Icon, Notices } from "./parts";
import { ask } from "./transport";

/** The widths that are asked for, so that a small change of zoom needs no new picture. */
const WIDTHS = [800, 1400, 2200, 3200];
const [LEAST, MOST, STEP] = [0.25, 8, 1.5];
const REMEMBERED = 24;
const PAN_PX = 80;
const PANS = { H: [-1, 0], J: [0, 1], K: [0, -1], L: [1, 0] } as const;

type Drawn = ScanPage & { width: number };

/** One request at a time, and then only for what is wanted by now, so that running through cases queues nothing. */
function usePage(digest: string, page: number, width: number): [Drawn | undefined, number] {
  const { transport, part, version } = useReview();
  const [drawn] = useState(() => new Map<string, Drawn>());
  const [answered, setAnswered] = useState(0);
  const asking = useRef(false);
  // What could not be shown is asked for again once the run or the store has changed.
  useLayoutEffect(() => {
    for (const [key, each] of drawn) if (each.problem) drawn.delete(key);
  }, [version]);
  useEffect(() => {
    const key = `${digest} ${page}`;
    const known = drawn.get(key);
    if (asking.current || !width || (known && (known.sharpest || known.width >= width))) return;
    asking.current = true;
    ask<ScanPage>(transport, { ask: "scan", part, digest, page, width })
      .catch(({ message }: Error) => ({ source: "", pages: 0, sharpest: true, problem: message }))
      .then((reply) => {
        drawn.delete(key);
        drawn.set(key, { ...(reply.problem && known?.source ? known : reply), width });
        if (drawn.size > REMEMBERED) drawn.delete(drawn.keys().next().value as string);
        asking.current = false;
        setAnswered((old) => old + 1);
      });
  }, [digest, page, width, answered, version]);
  const ofFile = [...drawn].filter(([key]) => key.startsWith(digest));
  return [drawn.get(`${digest} ${page}`), Math.max(page + 1, ...ofFile.map(([, each]) => each.pages))];
}

/** `owner` names the case. Another opens at its first page, with the zoom and, if zoomed in, the place of this one. */
export function Scan({ owner, files }: { owner: string | number; files: ScanFile[] }) {
  const [chosen, choose] = useState({ owner, file: 0, page: 0 });
  if (chosen.owner !== owner) choose({ owner, file: 0, page: 0 });
  const { file, page } = chosen.owner === owner && files[chosen.file] ? chosen : { file: 0, page: 0 };
  const { name, digest } = files[file] as ScanFile;
  const [zoom, setZoom] = useState(1);
  const [room, setRoom] = useState(0);
  const needed = room * zoom * devicePixelRatio;
  const [drawn, pages] = usePage(digest, page, room && (WIDTHS.find((each) => each >= needed) ?? 3200));
  // The sheet keeps its shape until the next picture has come, so that the place on it is not lost.
  const [shape, setShape] = useState(1 / Math.SQRT2);
  const pane = useRef<HTMLDivElement>(null);
  const afterZoom = useRef<[number, number]>(null);
  const grip = useRef<[number, number]>(null);

  useLayoutEffect(() => {
    const element = pane.current as HTMLElement;
    const observer = new ResizeObserver(() => setRoom(element.clientWidth));
    observer.observe(element);
    return () => observer.disconnect();
  }, []);
  useLayoutEffect(() => {
    if (afterZoom.current) pane.current?.scrollTo(...afterZoom.current);
    afterZoom.current = null;
  }, [zoom]);
  useLayoutEffect(() => {
    if (zoom <= 1) pane.current?.scrollTo(0, 0);
  }, [owner]);

  /** What is at the pointer stays there; with none, the middle does, or the top if that is in sight. */
  function zoomTo(wanted: number, pointer?: MouseEvent) {
    const element = pane.current as HTMLElement;
    const box = element.getBoundingClientRect();
    const [x, y] = pointer
      ? [pointer.clientX - box.left, pointer.clientY - box.top]
      : [element.clientWidth / 2, element.scrollTop && element.clientHeight / 2];
    const next = Math.min(MOST, Math.max(LEAST, wanted));
    const by = next / zoom;
    afterZoom.current = [(element.scrollLeft + x) * by - x, (element.scrollTop + y) * by - y];
    setZoom(next);
  }
  function turn(file: number, page: number) {
    choose({ owner, file, page });
    pane.current?.scrollTo({ top: 0 });
  }
  function drag(event: PointerEvent) {
    if (!grip.current) return;
    pane.current?.scrollTo(grip.current[0] - event.clientX, grip.current[1] - event.clientY);
  }
  function grab(event: PointerEvent) {
    const element = pane.current as HTMLElement;
    if (event.pointerType !== "mouse" || event.button) return; // A finger scrolls by itself.
    grip.current = [element.scrollLeft + event.clientX, element.scrollTop + event.clientY];
    (event.currentTarget as HTMLElement).setPointerCapture(event.pointerId);
  }
  const glyph = (icon: "left" | "right" | "minus" | "plus", label: string, key: string, act?: () => void) => (
    <Button kind="glyph" label={label} shortcut={key} disabled={!act} repeats onPress={() => act?.()}>
      <Icon name={icon} />
    </Button>
  );

  return (
    <figure class="vn-scan" aria-label="Scan">
      <div class="vn-scan-bar">
        {files.length > 1 ? (
          <select aria-label="File" value={file} onChange={(event) => turn(+event.currentTarget.value, 0)}>
            {files.map((each, number) => (
              <option key={number} value={number}>
                {number + 1} of {files.length}: {each.name}
              </option>
            ))}
          </select>
        ) : (
          <span class="vn-muted vn-clip" title={name}>
            {name}
          </span>
        )}
        <span class="vn-gap" />
        {pages > 1 && (
          <span class="vn-stepper">
            {glyph("left", "Previous page of the scan", ",", page ? () => turn(file, page - 1) : undefined)}
            <input
              type="number"
              aria-label="Page of the scan"
              min={1}
              max={pages}
              value={page + 1}
              style={{ width: `${String(pages).length + 1.5}ch` }}
              onChange={({ currentTarget: { valueAsNumber } }) =>
                turn(file, Math.min(pages, Math.max(1, Math.round(valueAsNumber) || page + 1)) - 1)
              }
            />
            of {pages}
            {glyph(
              "right",
              "Next page of the scan",
              ".",
              page + 1 < pages ? () => turn(file, page + 1) : undefined,
            )}
          </span>
        )}
        <span class="vn-stepper">
          {glyph("minus", "Zoom out", "-", zoom > LEAST ? () => zoomTo(zoom / STEP) : undefined)}
          <Button kind="glyph" label="Fit the width" shortcut="0" onPress={() => zoomTo(1)}>
            {Math.round(zoom * 100)}%
          </Button>
          {glyph("plus", "Zoom in", "+ =", zoom < MOST ? () => zoomTo(zoom * STEP) : undefined)}
        </span>
        {files.length > 1 && (
          <button
            type="button"
            hidden
            aria-keyshortcuts="f"
            onClick={() => turn((file + 1) % files.length, 0)}
          />
        )}
        {Object.entries(PANS).map(([key, [x, y]]) => (
          <button
            key={key}
            type="button"
            hidden
            data-repeats
            aria-keyshortcuts={key}
            onClick={() => pane.current?.scrollBy(x * PAN_PX, y * PAN_PX)}
          />
        ))}
      </div>
      {drawn?.problem && <Notices notices={[{ level: "warning", text: drawn.problem }]} />}
      <div
        ref={pane}
        class="vn-scroll vn-reading vn-scan-pane"
        onWheel={(event) => {
          if (!event.ctrlKey && !event.metaKey) return;
          event.preventDefault();
          // A wheel's notch is about 100, and a pinch comes in steps of a few.
          zoomTo(zoom * Math.exp(-Math.max(-25, Math.min(25, event.deltaY)) / 100), event);
        }}
      >
        <div
          class="vn-sheet"
          style={{ width: `${zoom * 100}%`, aspectRatio: shape, visibility: drawn?.problem && "hidden" }}
          onPointerDown={grab}
          onPointerMove={drag}
          onLostPointerCapture={() => {
            grip.current = null;
          }}
        >
          {drawn?.source && (
            <img
              key={`${digest} ${page}`}
              src={drawn.source}
              alt={pages > 1 ? `${name}, page ${page + 1}` : name}
              draggable={false}
              onLoad={({ currentTarget }) =>
                setShape(currentTarget.naturalWidth / currentTarget.naturalHeight)
              }
            />
          )}
        </div>
      </div>
    </figure>
  );
}
