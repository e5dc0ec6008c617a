import { render } from "preact";
import { App } from "./App";
import { handleKeys } from "./keys";
import type { Transport } from "./transport";

/**
 * Draw the review of a run in `element`, and return the function that removes it.
 * The page must have `styles/index.css`. With the class `vn-fill`, the review takes the element's whole height.
 */
export function mount(element: HTMLElement, transport: Transport): () => void {
  element.classList.add("vn");
  const release = handleKeys(element);
  render(<App transport={transport} />, element);
  return () => {
    release();
    render(null, element);
  };
}
