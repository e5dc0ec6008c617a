/** A run file, such as one from CI, opens as its review. */
import { ILayoutRestorer, type JupyterFrontEndPlugin } from "@jupyterlab/application";
import { WidgetTracker } from "@jupyterlab/apputils";
import {
  ABCWidgetFactory,
  type DocumentRegistry,
  DocumentWidget,
  TextModelFactory,
} from "@jupyterlab/docregistry";
import { icon } from "./icon";
import { View } from "./view";

const TYPE = "vibenb-run";
const FACTORY = "Vibecheck Review";

/** With no format, Lab neither downloads the file, which may be huge, nor can save over it. */
class Unread extends TextModelFactory {
  override get name() {
    return TYPE;
  }
  override get fileFormat() {
    return null;
  }
}

class ReviewFactory extends ABCWidgetFactory<DocumentWidget<View>> {
  protected createNewWidget(context: DocumentRegistry.Context) {
    context.model.readOnly = true;
    context.save = async () => {}; // Save All asks even a read-only document.
    const content = new View({ kind: "review", path: context.path });
    context.pathChanged.connect((_, path) => content.retarget({ kind: "review", path }), content);
    const widget = new DocumentWidget({ content, context });
    widget.title.icon = icon;
    widget.toolbar.hide();
    return widget;
  }
}

export const runFilePlugin: JupyterFrontEndPlugin<void> = {
  id: "vibenb:run-file",
  description: "Opens a .vibenb-run file as its review.",
  autoStart: true,
  optional: [ILayoutRestorer],
  activate({ docRegistry }, restorer: ILayoutRestorer | null) {
    const factory = new ReviewFactory({
      name: FACTORY,
      modelName: TYPE,
      fileTypes: [TYPE],
      defaultFor: [TYPE],
      readOnly: true,
    });
    docRegistry.addFileType({ name: TYPE, displayName: "Vibecheck run", extensions: [`.${TYPE}`], icon });
    docRegistry.addModelFactory(new Unread(false));
    docRegistry.addWidgetFactory(factory);

    const tracker = new WidgetTracker<DocumentWidget<View>>({ namespace: TYPE });
    factory.widgetCreated.connect((_, widget) => {
      widget.context.pathChanged.connect(() => tracker.save(widget));
      void tracker.add(widget);
    });
    void restorer?.restore(tracker, {
      command: "docmanager:open",
      args: ({ context }) => ({ path: context.path, factory: FACTORY }),
      name: ({ context }) => context.path,
    });
  },
};
