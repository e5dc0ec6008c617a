/** The side panel, and the tabs that it opens. */

import {
  ILabShell,
  ILayoutRestorer,
  type JupyterFrontEnd,
  type JupyterFrontEndPlugin,
} from "@jupyterlab/application";
import { ICommandPalette, ISessionContextDialogs, MainAreaWidget, WidgetTracker } from "@jupyterlab/apputils";
import { PageConfig } from "@jupyterlab/coreutils";
import { DocumentWidget } from "@jupyterlab/docregistry";
import { IDefaultFileBrowser } from "@jupyterlab/filebrowser";
import { ILauncher } from "@jupyterlab/launcher";
import { NotebookPanel } from "@jupyterlab/notebook";
import { revealSuite } from "./cells";
import { icon } from "./icon";
import type { Target } from "./links";
import { runInNotebook, runInTerminal } from "./running";
import { SidePanel } from "./side_panel";
import { View } from "./view";

const OPEN = "vibenb:open";
const QUEUE = "vibenb:open-queue";
const TITLES = { review: "Review", compare: "Compare", history: "History" };

export const reviewPlugin: JupyterFrontEndPlugin<void> = {
  id: "vibenb:review",
  description: "Lists a project's suites and the cases that await review, and opens them with no kernel.",
  autoStart: true,
  requires: [ISessionContextDialogs],
  optional: [ILabShell, ILayoutRestorer, ICommandPalette, ILauncher, IDefaultFileBrowser],
  activate(
    app,
    dialogs: ISessionContextDialogs,
    shell: ILabShell | null,
    restorer: ILayoutRestorer | null,
    palette: ICommandPalette | null,
    launcher: ILauncher | null,
    files: IDefaultFileBrowser | null,
  ) {
    if (!shell) return; // Notebook 7 shows one document to a page, so there is nowhere to open a tab.
    const { commands } = app;
    addTabs(app, restorer);
    const panel = new SidePanel({
      open: (target) => void commands.execute(OPEN, target),
      jump: ({ file, id }) => void jump(app, file, id),
      async run({ file, id, command }) {
        if (command) return runInTerminal(app, file, command);
        const opened = await jump(app, file, id);
        if (opened instanceof NotebookPanel) await runInNotebook(opened, dialogs, id);
      },
      newNotebook: () => void commands.execute("vibenb:new-notebook"),
    });
    shell.add(panel, "left", { rank: 250 });
    restorer?.add(panel, panel.id);
    followUser(app, panel, files);

    commands.addCommand(QUEUE, {
      label: ({ isLauncher }) => (isLauncher ? "Review Queue" : "Open Review Queue"),
      caption: "The cases that have no golden, or differ from it",
      icon: ({ isLauncher }) => (isLauncher ? icon : undefined),
      async execute({ cwd }) {
        if (typeof cwd === "string") panel.follow(cwd);
        shell.activateById(panel.id);
        const suite = (await panel.current())?.suites.find(({ queue }) => queue.length);
        const first = suite?.queue[0];
        if (!first) return;
        const target = {
          kind: "review",
          path: suite.store,
          suite: suite.id,
          run: first.run,
          case: first.case,
        };
        return commands.execute(OPEN, target);
      },
    });
    palette?.addItem({ command: QUEUE, category: "Vibecheck" });
    launcher?.add({ command: QUEUE, args: { isLauncher: true }, category: "Vibecheck", rank: 1 });
    if (PageConfig.getOption("vibenbStart") === "queue") {
      void app.restored.then(() => commands.execute(QUEUE, { cwd: "" }));
    }
  },
};

/** A suite has one tab of each kind, which comes back when the page is reloaded. */
function addTabs({ commands, shell }: JupyterFrontEnd, restorer: ILayoutRestorer | null): void {
  const tabs = new WidgetTracker<MainAreaWidget<View>>({ namespace: "vibenb" });
  const name = ({ kind, path, suite }: Target) => JSON.stringify([kind, path, suite]);
  commands.addCommand(OPEN, {
    label: "Open a Suite's Review, Comparison or History",
    async execute(args) {
      const target = args as Target;
      let tab = tabs.find(({ content }) => name(content.target) === name(target));
      if (tab) {
        tab.content.retarget(target);
        void tabs.save(tab);
      } else {
        const content = new View(target);
        content.title.label = `${TITLES[target.kind]}: ${target.suite}`;
        content.title.icon = icon;
        tab = new MainAreaWidget({ content });
        tab.toolbar.hide();
        void tabs.add(tab);
        shell.add(tab, "main");
      }
      shell.activateById(tab.id);
      return tab;
    },
  });
  void restorer?.restore(tabs, {
    command: OPEN,
    args: ({ content }) => content.target,
    name: ({ content }) => name(content.target),
  });
}

/** The document or the folder that the user went to last. Suites change when files are saved, here or elsewhere. */
function followUser(app: JupyterFrontEnd, panel: SidePanel, files: IDefaultFileBrowser | null): void {
  const followDocument = () => {
    const current = app.shell.currentWidget;
    if (current instanceof DocumentWidget) void panel.followDocument(current.context.path);
  };
  app.shell.currentChanged?.connect(followDocument);
  files?.model.pathChanged.connect((_, { newValue }) => panel.follow(newValue));
  void app.restored.then(followDocument);
  app.serviceManager.contents.fileChanged.connect(() => panel.refresh());
  window.addEventListener("focus", () => panel.refresh());
}

async function jump({ commands }: JupyterFrontEnd, path: string, suite: string): Promise<unknown> {
  const opened = await commands.execute("docmanager:open", { path });
  await opened?.context.ready;
  await opened?.revealed;
  if (opened instanceof NotebookPanel) return revealSuite(opened, suite).then(() => opened);
  const lines: string[] = opened?.context.model.toString().split("\n") ?? [];
  const line = lines.findIndex(
    (text) => /^ {0,4}[- ] id: *["']?(.*?)["']?\s*(#.*)?$/.exec(text)?.[1] === suite,
  );
  if (line >= 0) opened.content.editor?.setCursorPosition({ line, column: 0 });
  return opened;
}
