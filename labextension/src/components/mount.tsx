import { render } from "preact";
import { App } from "./App";
import { handleKeys } from "./keys";
import type { Transport } from "./transport";

/**
 * Draw the review of a run in `element`, and return the function that removes it.
 * The page must have `styles/index.css`. With the class `vn-fill`, the review takes the element's whole height.
 * `start` is the id of the case to select.
 */
export function mount(element: HTMLElement, transport: Transport, start?: string): () => void {
  element.classList.add("vn");
  const release = handleKeys(element);
  render(<App transport={transport} start={start} />, element);
  return () => {
    release();
    render(null, element);
  };
}
