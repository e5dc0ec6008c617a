import { render } from "preact";
import { App } from "./App";
import { handleKeys } from "./keys";
import type { Transport } from "./transport";

/**
 * Draw the review of a run in `element`, and return the function that removes it.
 * The page must have `styles/index.css`. With the class `vn-fill`, the review takes the element's whole height.
 * `start` is the id of the case to select, and `part` the number of the suite or variant that has it.
 */
export function mount(element: HTMLElement, transport: Transport, start?: string, part = 0): () => void {
  element.classList.add("vn");
  const keyboard = handleKeys(element);
  render(<App transport={transport} start={start} part={part} onSurprise={keyboard.pause} />, element);
  return () => {
    keyboard.release();
    render(null, element);
  };
}
