/** Where the cursor is in half-written YAML, which no parser would accept. */

export interface Mapping {
  kind: "mapping";
  column: number;
  /** The keys that it has so far, with their values as typed. */
  entries: Map<string, string>;
  key?: string;
}

export type Level = Mapping | { kind: "list"; column: number };

export interface Place {
  /** From the top of the document down. A last mapping with no `key` is waiting for one. */
  levels: Level[];
  /** What has been typed of the key or value. */
  word: string;
}

const KEY = /^("[^"]*"|'[^']*'|[^\s"'{[#][^#]*?):(?:\s+|$)/;
const FLOW_TOKEN =
  /"(?:[^"\\]|\\.)*"?|'[^']*'?|[[\]{},]|:\s+|(?:[^[\]{},:"'\s]|:(?!\s))(?:[^[\]{},:]|:(?!\s))*/g;

/** Null within a comment or free text, where there is nothing to complete. */
export function placeAt(lines: string[], row: number, column: number): Place | null {
  const open: Level[] = [];
  let place: Place | null = null;
  let textBeyond = Infinity;
  lines.forEach((whole, number) => {
    const line = number === row ? whole.slice(0, column) : whole;
    const indent = line.length - line.trimStart().length;
    if (indent > textBeyond || (number !== row && /^\s*(#|$)/.test(line))) return;
    const { mapping, value } = enter(open, line, indent);
    textBeyond = isText(mapping, value) ? mapping.column : Infinity;
    if (number === row) {
      const levels = open.map((level) => ({ ...level }));
      if (mapping.key === undefined && /^[[{]/.test(value)) levels.pop();
      place = withinLine(levels, value);
    }
  });
  return place;
}

/** The column at which the line after these starts: under a list item's first key, or deeper after `key:`. */
export function nextColumn(lines: string[]): number {
  const open: Level[] = [];
  let [column, textBeyond] = [0, Infinity];
  for (const line of lines) {
    column = line.length - line.trimStart().length;
    if (column > textBeyond || /^\s*(#|$)/.test(line)) continue;
    const { mapping, value } = enter(open, line, column);
    textBeyond = isText(mapping, value) ? mapping.column : Infinity;
    const opens = /^(&\S+\s*)?([|>][-+\d]*|[[{])?\s*(#.*)?$/.test(value);
    if (mapping.key !== undefined) column = mapping.column + (opens ? 2 : 0);
    else if (opens) column = mapping.column;
  }
  return column;
}

function isText(mapping: Mapping, value: string): boolean {
  return mapping.key !== undefined && value !== "" && !/^[#&[{]/.test(value);
}

/** Close the levels that this line ends and open those that it starts. */
function enter(open: Level[], line: string, indent: number): { mapping: Mapping; value: string } {
  let column = indent;
  for (const [dash] of line.slice(indent).matchAll(/-(?:\s+|$)/gy)) {
    closeAt(open, column);
    open.push({ kind: "list", column });
    column += dash.length;
  }
  closeAt(open, column);
  const last = open.at(-1);
  const mapping = last?.kind === "mapping" && last.column === column ? last : newMapping(column);
  if (mapping !== last) open.push(mapping);
  const found = KEY.exec(line.slice(column));
  const value = line.slice(column + (found?.[0].length ?? 0));
  mapping.key = found?.[1];
  if (mapping.key !== undefined) mapping.entries.set(mapping.key, value);
  return { mapping, value };
}

/** Follow `{a: b, c: [` and the like, up to the cursor. */
function withinLine(levels: Level[], text: string): Place | null {
  let word = /^[[{]/.test(text) ? "" : text;
  for (const token of word ? [] : (text.match(FLOW_TOKEN) ?? [])) {
    const last = levels.at(-1);
    if (token === "{") levels.push(newMapping(0));
    else if (token === "[") levels.push({ kind: "list", column: 0 });
    else if (token === "}" || token === "]") levels.pop();
    else if (last?.kind === "mapping" && token === ",") {
      if (last.key !== undefined) last.entries.set(last.key, word);
      last.key = undefined;
    } else if (last?.kind === "mapping" && /^:\s/.test(token)) last.key = word;
    word = /^([[{,]|:\s)/.test(token) ? "" : token;
  }
  return /^[\w-]*$/.test(word) ? { levels, word } : null;
}

function newMapping(column: number): Mapping {
  return { kind: "mapping", column, entries: new Map() };
}

/** A mapping goes on at its own column, and each item of a list is a level of its own. */
function closeAt(open: Level[], column: number): void {
  const goesOn = (level: Level) =>
    level.column < column || (level.column === column && level.kind === "mapping");
  open.length = open.findLastIndex(goesOn) + 1;
}
