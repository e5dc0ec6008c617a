/** Completion of keys, check types and fixed values. Python names are left to the kernel's completer. */

import {
  acceptCompletion,
  autocompletion,
  type CompletionResult,
  closeCompletion,
  moveCompletionSelection,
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
      activateOnCompletion: ({ apply }) => String(apply).endsWith(": "),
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
  const options = suggestions(schema, place.levels).map(({ label, text, description }) => ({
    label,
    apply: text,
    detail: description.replaceAll("`", ""),
  }));
  // A value that is typed out in full must not swallow the Enter that follows it.
  if (!options.length || options.some(({ apply }) => apply === place.word)) return null;
  return { from: at - place.word.length, options };
}
