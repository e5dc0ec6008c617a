/** The notebook widget. Python puts Vega's script in front of it, so that it draws with no kernel. */
import { attentive } from "../widget/attention";
import { type Model, overComm } from "../widget/comm";
import { shieldKeys } from "../widget/shield";
import { mountHistory } from "./mount";
import "./history.css";

export { mountHistory };

function render({ model, el }: { model: Model; el: HTMLElement }) {
  const transport = overComm(model, () => `To carry on in a new kernel: ${model.get("reopen")}`);
  const root = el.appendChild(document.createElement("div"));
  const first = JSON.parse(model.get("snapshot") as string);
  const cleanups = [
    mountHistory(root, attentive(transport, root, model), first),
    shieldKeys(root),
    transport.release,
  ];
  return () => {
    for (const cleanup of cleanups) cleanup();
  };
}

export default { render };
