/** Vega is a script of its own, which a page runs only once it has a chart to draw. */
import embed from "vega-embed";

declare global {
  var vibenbEmbed: typeof embed | undefined;
}

globalThis.vibenbEmbed = embed;
