import { useEffect, useRef, useState } from "preact/hooks";
import type { EmbedOptions } from "vega-embed";
import type { VegaScript } from "../generated";
import { Waiting } from "./parts";
import { ask, type Transport } from "./transport";

/** In SVG, `currentColor` follows the theme with no redrawing. */
function options(font: string): EmbedOptions {
  const ink = "currentColor";
  return {
    renderer: "svg",
    actions: false,
    defaultStyle: false,
    ast: true, // Expressions are interpreted, so nothing is given to eval.
    tooltip: { theme: "vn", id: "vn-tooltip", disableDefaultStyle: true },
    config: {
      font,
      background: "transparent",
      view: { stroke: null },
      axis: {
        labelColor: ink,
        labelOpacity: 0.75,
        labelFontSize: 11,
        titleColor: ink,
        titleOpacity: 0.75,
        titleFontWeight: "normal",
        domainColor: ink,
        domainOpacity: 0.25,
        tickColor: ink,
        tickOpacity: 0.25,
        gridColor: ink,
        gridOpacity: 0.08,
      },
      axisY: { domain: false, ticks: false, labelPadding: 6 },
      legend: { labelColor: ink, labelOpacity: 0.75, labelFontSize: 11, columnPadding: 14 },
    },
  };
}

const NARROW = 540;
let loading: Promise<void> | undefined;

/** Vega comes from Python, once for the page, so a review that draws no chart never pays for it. */
async function vega(transport: Transport) {
  if (!globalThis.vibenbEmbed) {
    loading ??= ask<VegaScript>(transport, { ask: "vega" })
      .then(({ source }) => {
        document.head.appendChild(Object.assign(document.createElement("script"), { text: source })).remove();
      })
      .finally(() => {
        loading = undefined;
      });
    await loading;
  }
  if (!globalThis.vibenbEmbed) throw new Error("the page does not let its script run");
  return globalThis.vibenbEmbed;
}

interface Props<Datum> {
  transport: Transport;
  spec: Record<string, unknown>;
  /** A mark can be picked if its datum has this field. */
  by: keyof Datum;
  onPick(datum: Datum): void;
}

/** Draws a specification at the width of its box, unless it asks to be padded around a width of its own. */
export function Chart<Datum>({ transport, spec, by, onPick }: Props<Datum>) {
  const box = useRef<HTMLDivElement>(null);
  const pick = useRef(onPick);
  pick.current = onPick;
  const [width, setWidth] = useState(0);
  const [error, setError] = useState<string>();

  useEffect(() => {
    const observer = new ResizeObserver(([entry]) => {
      const measured = Math.floor(entry?.contentRect.width ?? 0);
      if (measured) setWidth(measured);
    });
    if (box.current) observer.observe(box.current);
    return () => observer.disconnect();
  }, []);

  useEffect(() => {
    const element = box.current;
    if (!element || !width) return;
    let wanted = true;
    // The old drawing stays until the new one is ready, so the page does not jump.
    const canvas = document.createElement("div");
    const fitted = {
      autosize: { type: "fit-x", contains: "padding" },
      ...spec,
      width: spec.autosize === "pad" ? spec.width : width,
      config: { legend: { columns: width < NARROW ? 1 : 0 } },
    };
    const drawn = vega(transport).then((embed) =>
      wanted ? embed(canvas, fitted as never, options(getComputedStyle(element).fontFamily)) : undefined,
    );
    drawn.then(
      (result) => {
        if (!wanted || !result) return;
        const choose = (datum?: Datum) => {
          if (!datum?.[by]) return;
          hideTooltip();
          pick.current(datum);
        };
        result.view.addEventListener("click", (_, item) => choose(item?.datum as Datum));
        if (spec.autosize === "pad") reachByKeys(canvas, choose);
        element.replaceChildren(canvas);
        setError(undefined);
      },
      (failure: Error) => wanted && setError(`This chart cannot be drawn: ${failure.message}`),
    );
    return () => {
      wanted = false;
      hideTooltip();
      drawn.then((result) => result?.finalize()).catch(() => {});
    };
  }, [spec, width]);

  return (
    <>
      {error && <Waiting error={error} />}
      <div ref={box} class="vn-chart" style={{ minHeight: Number(spec.height) + 30 }} />
    </>
  );
}

type Cell = SVGElement & { __data__: { datum: never; x: number; y: number } };
const ARROWS: Record<string, [x: number, y: number]> = {
  ArrowLeft: [-1, 0],
  ArrowRight: [1, 0],
  ArrowUp: [0, -1],
  ArrowDown: [0, 1],
};

/** Tab enters a matrix once. An arrow goes to the nearest cell that way, and Enter or Space picks it. */
function reachByKeys(canvas: HTMLElement, choose: (datum: never) => void) {
  const cells = [...canvas.querySelectorAll<Cell>(".mark-rect.role-mark > path")];
  for (const cell of cells) {
    cell.role = "button";
    cell.removeAttribute("aria-roledescription");
    cell.tabIndex = cell === cells[0] ? 0 : -1;
    cell.addEventListener("keydown", (event) => {
      const way = ARROWS[event.key];
      if (!way && event.key !== "Enter" && event.key !== " ") return;
      event.preventDefault();
      if (!way) return choose(cell.__data__.datum);
      const distance = ({ __data__: to }: Cell) => {
        const [x, y] = [to.x - cell.__data__.x, to.y - cell.__data__.y];
        const ahead = x * way[0] + y * way[1];
        return ahead > 1 ? ahead + 100 * Math.abs(x * way[1] + y * way[0]) : Number.POSITIVE_INFINITY;
      };
      const next = cells.reduce((best, each) => (distance(each) < distance(best) ? each : best), cell);
      cell.tabIndex = -1;
      next.tabIndex = 0;
      next.focus();
    });
  }
}

export function hideTooltip() {
  document.getElementById("vn-tooltip")?.classList.remove("visible");
}
