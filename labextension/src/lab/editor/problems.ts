/** Mistakes underlined while typing. The server finds them, with the models that a run uses. */

import { type Diagnostic, linter } from "@codemirror/lint";
import type { Text } from "@codemirror/state";
import type { CellProblem } from "../../generated";

import { post } from "../server";

export const problems = linter(
  async ({ state: { doc } }) => {
    const found = await post<CellProblem[]>("problems", { source: doc.toString() }).catch(() => []);
    return found.map((problem) => underline(doc, problem));
  },
  { delay: 400 },
);

/** From the problem's column to the end of the key or value there; where there is none, the line's text. */
function underline(doc: Text, problem: CellProblem): Diagnostic {
  let line = doc.line(Math.min(problem.line, doc.lines));
  while (!line.text.trim() && line.number > 1) line = doc.line(line.number - 1);
  const start =
    line.number === problem.line ? [...line.text].slice(0, problem.column - 1).join("").length : 0;
  const token = /^\S.*?(?=:\s|:$|[,}\]]|\s#|\s*$)/.exec(line.text.slice(start))?.[0];
  const from = line.from + (token ? start : line.text.search(/\S/));
  return {
    from,
    to: token ? from + token.length : line.to,
    severity: "error",
    message: problem.message,
    renderMessage: () => withCode(problem.message),
  };
}

function withCode(message: string): Node {
  const node = document.createElement("span");
  node.className = "vibenb-problem";
  (message.charAt(0).toUpperCase() + message.slice(1)).split("`").forEach((textContent, index) => {
    node.append(index % 2 ? Object.assign(document.createElement("code"), { textContent }) : textContent);
  });
  return node;
}
