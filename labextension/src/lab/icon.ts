import { LabIcon } from "@jupyterlab/ui-components";

export const icon = new LabIcon({
  name: "vibenb:icon",
  svgstr: `<svg xmlns="http://www.w3.org/2000/svg" width="16" viewBox="0 0 24 24">
    <path class="jp-icon3 jp-icon-selectable" fill="#616161" fill-rule="evenodd"
      d="M12 1.5 3 5.3v6c0 5.3 3.8 10 9 11.3 5.2-1.3 9-6 9-11.3v-6zM6 12.2l1.6-1.6 2.7 2.7 6-6 1.7 1.6-7.7 7.7z"/>
  </svg>`,
});
