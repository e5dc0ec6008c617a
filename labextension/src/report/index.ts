/** The HTML report: the same components, answered from the data in the page. */
import { mount } from "../components/mount";
import { overData } from "./embedded";

const data = JSON.parse(document.getElementById("vibenb-data")?.textContent ?? "");
const root = document.getElementById("vibenb") as HTMLElement;
mount(root, overData(data));
root.focus();
