import { useEffect, useRef, useState } from "preact/hooks";
import type { EmbedOptions } from "vega-embed";
import { Waiting } from "../components/parts";
import type { TrendCharts } from "../generated";

export interface Datum {
  run: number;
  suite?: string;
  case?: string;
}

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

/** Draws a specification at the width of its box. */
export function Chart({ spec, onPick }: { spec: TrendCharts["rate"]; onPick(datum: Datum): void }) {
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
      ...spec,
      width,
      autosize: { type: "fit-x", contains: "padding" },
      config: { legend: { columns: width < NARROW ? 1 : 0 } },
    };
    const drawn = import("vega-embed").then(({ default: embed }) =>
      wanted ? embed(canvas, fitted as never, options(getComputedStyle(element).fontFamily)) : undefined,
    );
    drawn.then(
      (result) => {
        if (!wanted || !result) return;
        result.view.addEventListener("click", (_, item) => item?.datum?.run && pick.current(item.datum));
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

export function hideTooltip() {
  document.getElementById("vn-tooltip")?.classList.remove("visible");
}
