/** All that the extension draws. It is bundled with the widget, and the plugin fetches it when it is needed. */

import { render } from "preact";
import type { PanelView } from "../../generated";
import type { Links } from "../links";
import { Panel } from "./Panel";
import { Tab, type TabProps } from "./Tab";
import "./lab.css";

export interface Drawn {
  /** Its frame, with what `props` hold now. The review inside keeps its place. */
  redraw(): void;
  erase(): void;
}

export function drawTab(element: HTMLElement, props: TabProps): Drawn {
  const redraw = () => render(<Tab {...props} />, element);
  element.textContent = "";
  redraw();
  return { redraw, erase: () => render(null, element) };
}

export function drawPanel(element: HTMLElement, state: PanelView | string | undefined, links: Links): void {
  if (!element.firstElementChild) element.textContent = "";
  render(<Panel state={state} links={links} />, element);
}
