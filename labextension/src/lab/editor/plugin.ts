/** Switches an editor to YAML, with completion and checking, while it starts with `%%vibecheck`. */

import { Compartment, type Extension, Prec, type Text } from "@codemirror/state";
import { type EditorView, ViewPlugin } from "@codemirror/view";
import type { JupyterFrontEndPlugin } from "@jupyterlab/application";
import {
  EditorExtensionRegistry,
  IEditorExtensionRegistry,
  IEditorLanguageRegistry,
} from "@jupyterlab/codemirror";

import { MAGIC } from "../cells";
import type { Editing } from "./suite_editing";

export const editorPlugin: JupyterFrontEndPlugin<void> = {
  id: "vibenb:editor",
  description: "Highlights, completes and checks %%vibecheck cells.",
  autoStart: true,
  requires: [IEditorExtensionRegistry, IEditorLanguageRegistry],
  activate(_, extensions: IEditorExtensionRegistry, languages: IEditorLanguageRegistry) {
    let loading: Promise<Editing> | undefined;
    const load = () =>
      (loading ??= import("./suite_editing").then((module) => module.suiteEditing(languages)));
    extensions.addExtension({
      name: "vibenb:suite-cell",
      factory: ({ inline }) =>
        inline ? EditorExtensionRegistry.createImmutableExtension(switcher(load)) : null,
    });
  },
};

function switcher(load: () => Promise<Editing>): Extension {
  const compartment = new Compartment();
  const watcher = ViewPlugin.define((view: EditorView) => {
    let on = false;
    const update = () => {
      if (isSuite(view.state.doc) === on) return;
      on = !on;
      void load().then((editing) =>
        view.dispatch({ effects: compartment.reconfigure(on ? editing.on : editing.off) }),
      );
    };
    update();
    return { update };
  });
  return [Prec.highest(compartment.of([])), watcher];
}

function isSuite(doc: Text): boolean {
  return MAGIC.test(doc.sliceString(0, 200));
}
