/** The commands that make and run suites. */
import type { JupyterFrontEndPlugin } from "@jupyterlab/application";
import {
  ICommandPalette,
  ISessionContextDialogs,
  Notification,
  showErrorMessage,
} from "@jupyterlab/apputils";
import { IDefaultFileBrowser } from "@jupyterlab/filebrowser";
import { ILauncher } from "@jupyterlab/launcher";
import { INotebookTracker } from "@jupyterlab/notebook";
import { hasSuite, insertSuite } from "./cells";
import { icon } from "./icon";
import { runInNotebook } from "./running";
import { get, reason } from "./server";

export const notebookPlugin: JupyterFrontEndPlugin<void> = {
  id: "vibenb:notebook",
  description: "Starts a vibecheck notebook, inserts a suite cell and runs a notebook's suites.",
  autoStart: true,
  requires: [INotebookTracker, ISessionContextDialogs],
  optional: [ICommandPalette, ILauncher, IDefaultFileBrowser],
  activate(
    { commands, serviceManager: { contents }, shell },
    notebooks: INotebookTracker,
    dialogs: ISessionContextDialogs,
    palette: ICommandPalette | null,
    launcher: ILauncher | null,
    files: IDefaultFileBrowser | null,
  ) {
    const isEnabled = () =>
      notebooks.currentWidget !== null && notebooks.currentWidget === shell.currentWidget;

    commands.addCommand("vibenb:new-notebook", {
      label: ({ isLauncher }) => (isLauncher ? "Vibecheck Notebook" : "New Vibecheck Notebook"),
      caption: "A notebook with a suite that runs as it is",
      icon: ({ isLauncher }) => (isLauncher ? icon : undefined),
      async execute({ cwd }) {
        const folder = (cwd as string | undefined) ?? files?.model.path ?? "";
        try {
          const content = await get("starter", { path: folder });
          const { path } = await contents.newUntitled({ path: folder, type: "notebook" });
          await contents.save(path, { type: "notebook", format: "json", content });
          return await commands.execute("docmanager:open", { path, factory: "Notebook" });
        } catch (error) {
          return showErrorMessage("No notebook was made", reason(error));
        }
      },
    });
    commands.addCommand("vibenb:insert-suite", {
      label: "Insert Suite Cell",
      caption: "Insert a %%vibecheck cell below this one",
      isEnabled,
      execute: () => notebooks.currentWidget && insertSuite(notebooks.currentWidget),
    });
    commands.addCommand("vibenb:run-suites", {
      label: "Run This Notebook's Suites",
      caption: "Save, restart the kernel and run the cells that CI would",
      isEnabled,
      async execute() {
        const notebook = notebooks.currentWidget;
        if (notebook && hasSuite(notebook)) return runInNotebook(notebook, dialogs);
        Notification.info("This notebook has no suite. Add one with: Insert Suite Cell", { autoClose: 5000 });
      },
    });

    for (const name of ["new-notebook", "insert-suite", "run-suites"]) {
      palette?.addItem({ command: `vibenb:${name}`, category: "Vibecheck" });
    }
    launcher?.add({
      command: "vibenb:new-notebook",
      args: { isLauncher: true },
      category: "Vibecheck",
      rank: 0,
    });
  },
};
