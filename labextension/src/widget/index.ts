/** The notebook widget. */
import { mount } from "../components/mount";
import { attentive } from "./attention";
import { type Model, overComm } from "./comm";
import { shieldKeys } from "./shield";

function render({ model, el }: { model: Model; el: HTMLElement }) {
  const transport = overComm(model, () => {
    const line = model.get("reopen");
    return line ? `To carry on in a new kernel: ${line}` : "Run the cell again.";
  });
  const root = el.appendChild(document.createElement("div"));
  const cleanups = [mount(root, attentive(transport, root, model)), shieldKeys(root), transport.release];
  return () => {
    for (const cleanup of cleanups) cleanup();
  };
}

export default { render };
