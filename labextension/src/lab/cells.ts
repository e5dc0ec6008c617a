/** The suite cells of an open notebook. */
import type { NotebookPanel } from "@jupyterlab/notebook";

export const MAGIC = /^\s*%%vibecheck(?!\S)/;

const LOAD = "%load_ext vibenb";
const TEMPLATE = `model: claude-haiku-5-5
prompt: |
  Answer in one word.
cases:
  - id: france
    input: What is the capital of France?
expect:
  - type: golden`;

type Cell = NotebookPanel["content"]["widgets"][number];

const source = (cell: Cell) => (cell.model.type === "code" ? cell.model.sharedModel.getSource() : "");
const isSuite = (cell: Cell) => MAGIC.test(source(cell));

function firstLineWords(cell: Cell): string[] {
  const line = isSuite(cell) ? (source(cell).trimStart().split("\n")[0] ?? "") : "";
  return (line.match(/"[^"]*"|'[^']*'|\S+/g) ?? []).map((word) => word.replace(/^["']|["']$/g, ""));
}

/** By its id, since cells may have moved since the notebook was saved. */
export async function revealSuite({ content }: NotebookPanel, id: string): Promise<void> {
  const index = content.widgets
    .map(firstLineWords)
    .findIndex((words) => words.includes(id) && !words.some((word) => word.startsWith("--variant")));
  if (index < 0) return;
  content.deselectAll();
  content.activeCellIndex = index;
  await content.scrollToItem(index, "start");
}

/** Below the active cell, under an id made from the notebook's name, and with the magic loaded. */
export function insertSuite({ content, context }: NotebookPanel): void {
  const taken = new Set(content.widgets.flatMap(firstLineWords));
  const name = context.path.replace(/^.*\/|\.ipynb$/g, "").replace(/[^\p{L}\p{N}_]+/gu, "-");
  const stem = name.replace(/^-/, "").toLowerCase();
  let id = stem;
  for (let number = 2; taken.has(id); number++) id = `${stem}-${number}`;
  const at = content.activeCellIndex + 1;
  const loaded = content.widgets.slice(0, at).some((cell) => /^%(re)?load_ext vibenb\b/m.test(source(cell)));
  const sources = [...(loaded ? [] : [LOAD]), `%%vibecheck ${id}\n${TEMPLATE}`];
  context.model.sharedModel.insertCells(
    at,
    sources.map((text) => ({ cell_type: "code", source: text, metadata: { trusted: true } })),
  );
  content.deselectAll();
  content.activeCellIndex = at + sources.length - 1;
  content.mode = "edit";
}

export function hasSuite({ content }: NotebookPanel): boolean {
  return content.widgets.some(isSuite);
}
