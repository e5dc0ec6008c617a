import { render } from "preact";
import type { Transport } from "../components/transport";
import type { HistoryView } from "../generated";
import { History } from "./History";

/**
 * Draw a project's history in `element`, and return the function that removes it.
 * `transport` reaches a `HistorySession`. The page must have `history.css` as well as the review's styles.
 */
export function mountHistory(element: HTMLElement, transport: Transport, first?: HistoryView): () => void {
  element.classList.add("vn", "vn-history");
  element.tabIndex = -1;
  render(<History transport={transport} first={first} />, element);
  return () => render(null, element);
}
