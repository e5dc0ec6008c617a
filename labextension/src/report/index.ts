/** The HTML report: the same components, answered from the data in the page, under the run's overview. */
import { mount } from "../components/mount";
import { overData } from "./embedded";

const data = JSON.parse(document.getElementById("vibenb-data")?.textContent ?? "");
const root = document.getElementById("vibenb") as HTMLElement;
const transport = overData(data);
let unmount = () => {};

function open(part: number, start?: string) {
  unmount();
  unmount = mount(root, transport, start, part);
  root.focus({ preventScroll: true });
}

for (const button of document.querySelectorAll<HTMLButtonElement>(".vo button")) {
  button.disabled = false;
  button.onclick = () => open(Number(button.dataset.part), button.dataset.case);
}
open(data.worst);
