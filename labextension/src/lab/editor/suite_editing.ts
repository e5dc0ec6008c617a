/** All that a `%%vibecheck` cell's editor gains. It is loaded with the first such cell. */

import { indentService, indentUnit } from "@codemirror/language";
import type { Extension } from "@codemirror/state";
import { Decoration, EditorView, tooltips } from "@codemirror/view";
import type { IEditorLanguageRegistry } from "@jupyterlab/codemirror";

import { MAGIC } from "../cells";
import { get } from "../server";
import { completion, noCompletion } from "./completion";
import { nextColumn } from "./place";
import { problems } from "./problems";
import type { Schema } from "./suggestions";
import "./editor.css";

export interface Editing {
  on: Extension;
  /** For a cell that is a suite no longer. */
  off: Extension;
}

const magicLine = EditorView.decorations.compute(["doc"], ({ doc }) => {
  const line = doc.lineAt(MAGIC.exec(doc.sliceString(0, 200))?.[0].length ?? 0);
  return Decoration.set(Decoration.line({ class: "vibenb-magic-line" }).range(line.from));
});

const indentation = indentService.of(({ state, simulatedBreak }, at) => {
  if (simulatedBreak !== at) return undefined;
  const lines = state.sliceDoc(0, at).split("\n");
  return nextColumn(lines.slice(lines.findIndex((text) => text.trim()) + 1));
});

export async function suiteEditing(languages: IEditorLanguageRegistry): Promise<Editing> {
  const [yaml, schema] = await Promise.all([
    languages.getLanguage("text/x-yaml"),
    get<Schema>("schema").catch(() => ({})), // Without the server side there is still highlighting.
  ]);
  const on = [
    yaml?.support ?? [],
    indentUnit.of("  "),
    indentation,
    magicLine,
    completion(schema),
    problems,
    tooltips({ parent: document.body }), // A cell clips whatever overflows it.
  ];
  return { on, off: noCompletion };
}
