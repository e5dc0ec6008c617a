/** The JupyterLab extension. Its server side is `vibenb/notebook/server`. */
import { editorPlugin } from "./editor/plugin";
import { notebookPlugin } from "./notebook";
import { reviewPlugin } from "./review";
import { runFilePlugin } from "./run_file";

export default [reviewPlugin, runFilePlugin, notebookPlugin, editorPlugin];
