/** All that the extension draws. It is bundled with the widget, and the plugin fetches it when it is needed. */
import { render } from "preact";
import { Panel } from "./Panel";
import type { Links, Project } from "./project";
import { Tab, type TabProps } from "./Tab";
import "./lab.css";

/** Returns the function that removes it. */
export function drawTab(element: HTMLElement, props: TabProps): () => void {
  element.textContent = "";
  render(<Tab {...props} />, element);
  return () => render(null, element);
}

export function drawPanel(element: HTMLElement, state: Project | string | undefined, links: Links): void {
  if (!element.firstElementChild) element.textContent = "";
  render(<Panel state={state} links={links} />, element);
}
