/** Completion of keys, check types and fixed values. Python names are left to the kernel's completer. */

import {
  acceptCompletion,
  autocompletion,
  type Completion,
  type CompletionResult,
  closeCompletion,
  insertCompletionText,
  moveCompletionSelection,
  pickedCompletion,
  startCompletion,
} from "@codemirror/autocomplete";
import type { EditorState, Extension } from "@codemirror/state";
import { type Command, EditorView } from "@codemirror/view";

import { placeAt } from "./place";
import { type Schema, suggestions } from "./suggestions";

/** Offers nothing. CodeMirror's timers fail if completion is taken away altogether. */
export const noCompletion = autocompletion({ override: [], defaultKeymap: false });

export function completion(schema: Schema): Extension {
  const start: Command = (view) => {
    const at = view.state.selection.main;
    const typed = view.state.sliceDoc(view.state.doc.lineAt(at.head).from, at.head).trim();
    return Boolean(at.empty && typed && complete(schema, view.state, at.head, true)) && startCompletion(view);
  };
  const commands: Record<string, Command> = {
    Tab: (view) => acceptCompletion(view) || start(view),
    Enter: acceptCompletion,
    Escape: closeCompletion,
    ArrowDown: moveCompletionSelection(true),
    ArrowUp: moveCompletionSelection(false),
  };
  return [
    autocompletion({
      override: [({ state, pos, explicit }) => complete(schema, state, pos, explicit)],
      activateOnCompletion: ({ type }) => type === "key",
      defaultKeymap: false,
      icons: false,
      tooltipClass: () => "vibenb-completion",
    }),
    // Not a keymap, which would come after the handler that moves between cells on an arrow key.
    EditorView.domEventHandlers({
      keydown(event, view) {
        if (event.ctrlKey && event.key === " ") return startCompletion(view);
        const modified = event.shiftKey || event.ctrlKey || event.altKey || event.metaKey;
        const handled = !modified && Boolean(commands[event.key]?.(view));
        if (handled) event.stopPropagation();
        return handled;
      },
    }),
  ];
}

function complete(schema: Schema, state: EditorState, at: number, asked: boolean): CompletionResult | null {
  const line = state.doc.lineAt(at);
  const lines = state.doc.toJSON();
  const magic = lines.findIndex((text) => text.trim());
  const place = placeAt(lines.slice(magic + 1), line.number - magic - 2, at - line.from);
  if (!place || !(asked || place.word || /\S +$/.test(line.text.slice(0, at - line.from)))) return null;
  const after = line.text.slice(at - line.from);
  const rest = /^[\w-]*/.exec(after)?.[0] ?? "";
  // Within a key that has its colon and value already, only the name is replaced.
  const renames = /^\s*:(\s|$)/.test(after.slice(rest.length));
  const space = state.sliceDoc(at - 1, at) === ":" ? " " : "";
  const offers = new Map<string, Completion>();
  for (const { label, text, description } of suggestions(schema, place.levels)) {
    const written = renames ? text.replace(/: .*/, "") : text;
    offers.set(written, {
      label: renames ? written : label,
      detail: description.replaceAll("`", ""),
      type: written.endsWith(": ") ? "key" : undefined,
      apply: (view, picked, from, to) =>
        view.dispatch({
          ...insertCompletionText(view.state, space + written, from, to + rest.length),
          annotations: pickedCompletion.of(picked),
        }),
    });
  }
  // A value that is typed out in full must not swallow the Enter that follows it.
  if (!offers.size || offers.has(place.word + rest)) return null;
  const [from, options] = [at - place.word.length, [...offers.values()]];
  if (!asked || options.some(({ label }) => label.includes(place.word))) return { from, options };
  // A misspelt word is the start of nothing, so all are offered, those that start most alike first.
  const alike = ({ label }: Completion) =>
    [...place.word].findIndex((letter, index) => letter !== label[index]);
  return { from, options: options.sort((a, b) => alike(b) - alike(a)), filter: false };
}
