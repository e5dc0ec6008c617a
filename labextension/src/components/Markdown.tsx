/**
 * A model's Markdown, drawn from `marked`'s tokens. No string ever becomes HTML: raw HTML shows as text, an image as
 * its description, and only web and mail addresses are links.
 */

import { Lexer, type MarkedToken, type Token, type Tokens } from "marked";
import type { ComponentChildren } from "preact";
import { useMemo, useState } from "preact/hooks";
import { Button, count } from "./parts";

const SYNTAX = /^ {0,3}(#{1,6} |[-*+>] |\d+[.)] |```|\|)|\*\*|`|\]\(/m;
const LINKABLE = /^(https?:\/\/|mailto:)/i;
/** A longer text could keep the parser busy for seconds. */
const LONGEST = 200_000;

export const isMarkdown = (text: string) => text.length <= LONGEST && SYNTAX.test(text);

/** Whether the other side lacks this block, list item or table row. */
type Differs = (source: string) => boolean;

function blocksOf(text: string): MarkedToken[] {
  try {
    return Lexer.lex(text).filter((token) => token.type !== "space") as MarkedToken[];
  } catch {
    return [{ type: "code", raw: text, text }]; // Nested deeper than the stack.
  }
}

const rowSource = (cells: Tokens.TableCell[]) => cells.map((cell) => cell.text).join("|");

function sources(token: MarkedToken): string[] {
  if (token.type === "list") return token.items.map((item) => item.raw.trim());
  return token.type === "table" ? [token.header, ...token.rows].map(rowSource) : [token.raw.trim()];
}

const decoded = (text: string) =>
  text.replace(
    /&#?\w+;/g,
    (entity) => new DOMParser().parseFromString(entity, "text/html").body.textContent || entity,
  );

const drawAll = (tokens: Token[] = []) => tokens.map((token) => draw(token as MarkedToken));

function draw(token: MarkedToken, differs?: Differs): ComponentChildren {
  const marked = (source: string) => (differs?.(source) ? "vn-differs" : undefined);
  switch (token.type) {
    case "heading":
      return <p class={`vn-heading vn-heading-${token.depth}`}>{drawAll(token.tokens)}</p>;
    case "paragraph":
      return <p>{drawAll(token.tokens)}</p>;
    case "blockquote":
      return <blockquote>{drawAll(token.tokens)}</blockquote>;
    case "code":
      return <pre>{token.text}</pre>;
    case "list": {
      const items = token.items.map((item) => (
        <li class={marked(item.raw.trim())}>{drawAll(item.tokens)}</li>
      ));
      return token.ordered ? <ol start={Number(token.start)}>{items}</ol> : <ul>{items}</ul>;
    }
    case "table": {
      const row = (cells: Tokens.TableCell[], Cell: "th" | "td") => (
        <tr class={marked(rowSource(cells))}>
          {cells.map((cell) => (
            <Cell style={{ textAlign: cell.align ?? "left" }}>{drawAll(cell.tokens)}</Cell>
          ))}
        </tr>
      );
      return (
        <table>
          <tbody>
            {row(token.header, "th")}
            {token.rows.map((cells) => row(cells, "td"))}
          </tbody>
        </table>
      );
    }
    case "strong":
      return <strong>{drawAll(token.tokens)}</strong>;
    case "em":
      return <em>{drawAll(token.tokens)}</em>;
    case "del":
      return <s>{drawAll(token.tokens)}</s>;
    case "codespan":
      return <code>{token.text}</code>;
    case "link":
      return LINKABLE.test(token.href) ? (
        <a href={token.href} title={token.href} target="_blank" rel="noopener noreferrer">
          {drawAll(token.tokens)}
        </a>
      ) : (
        token.raw
      );
    case "image":
      return (
        <span class="vn-tag" title={token.href}>
          image: {token.text || token.href}
        </span>
      );
    case "checkbox":
      return token.checked ? "☑ " : "☐ ";
    case "br":
      return <br />;
    case "hr":
      return <hr />;
    case "escape":
      return token.text;
    case "text":
      return token.tokens ? drawAll(token.tokens) : decoded(token.raw);
    case "space":
      return null;
    default:
      return <code>{token.raw}</code>;
  }
}

/** With `beside`, what that text lacks is marked, and long runs of what it has too are folded. */
export function Markdown({ text, beside }: { text: string; beside?: string }) {
  const drawn = useMemo(() => {
    const blocks = blocksOf(text);
    if (beside === undefined) return drawAll(blocks);
    const others = new Set(blocksOf(beside).flatMap(sources));
    const differs: Differs = (source) => !others.has(source);
    const changed = blocks.map((block) => sources(block).some(differs));
    const runs: { folded: boolean; blocks: ComponentChildren[] }[] = [];
    blocks.forEach((block, at) => {
      const folded = changed.includes(true) && !(changed[at - 1] || changed[at] || changed[at + 1]);
      const whole = changed[at] && block.type !== "list" && block.type !== "table";
      if (runs.at(-1)?.folded !== folded) runs.push({ folded, blocks: [] });
      runs.at(-1)?.blocks.push(<div class={whole ? "vn-differs" : undefined}>{draw(block, differs)}</div>);
    });
    return runs.map((run) =>
      run.folded && run.blocks.length > 1 ? (
        <details>
          <summary>{count(run.blocks.length, "unchanged block")}</summary>
          {run.blocks}
        </details>
      ) : (
        run.blocks
      ),
    );
  }, [text, beside]);
  return <div class="vn-markdown">{drawn}</div>;
}

export function RenderedSwitch({ on, onPress }: { on: boolean; onPress(): void }) {
  return (
    <Button hint="Show the text as Markdown" pressed={on} onPress={onPress}>
      Rendered
    </Button>
  );
}

/** An answer as it is written or, on request, rendered. */
export function Answer({ text }: { text: string }) {
  const [rendered, setRendered] = useState(false);
  const offered = isMarkdown(text) && !/^[[{]\s*\n/.test(text);
  return (
    <div class="vn-answer">
      {offered && <RenderedSwitch on={rendered} onPress={() => setRendered(!rendered)} />}
      {offered && rendered ? (
        <Markdown text={text} />
      ) : (
        <pre class="vn-text">{text || <i class="vn-muted">empty</i>}</pre>
      )}
    </div>
  );
}
