/** A read-only transport over what `vibenb/reports/html.py` put in the page. It only picks and pages. */
import type { Beside, Comparison } from "../components/Compare";
import type { Groups } from "../components/Groups";
import type { Reply, Request, Transport } from "../components/transport";
import {
  type CaseRow,
  type CaseView,
  NO_FILTER,
  type Page,
  type Query,
  type View,
} from "../components/views";

interface Entry {
  row: CaseRow;
  tags: string[];
  unmet: string[];
  groups: string[];
  /** One for each distinct sample; none where the page had no more room. */
  details: CaseView[];
}

interface Part {
  view: View;
  entries: Record<number, Entry>;
  orders: Record<string, number[]>;
  groups: Groups | null;
  /** An index into `comparisons`. */
  comparison: number | null;
}

interface Data {
  parts: Part[];
  comparisons: { comparison: Comparison; besides: Record<string, Beside> }[];
  leftOut: string;
}

function pageOf<Row>(rows: Row[], at: number, size: number): Page<Row> {
  const offset = Math.floor(Math.max(0, Math.min(at, rows.length - 1)) / size) * size;
  return { rows: rows.slice(offset, offset + size), offset, size, total: rows.length };
}

function matches({ row, tags, unmet, groups, details }: Entry, query: Query): boolean {
  const texts = () => [
    row.id,
    row.label,
    row.reason,
    ...details.flatMap(({ input, sample }) => [sample?.output ?? "", ...input.map(({ text }) => text)]),
  ];
  return (
    (!query.status || row.status === query.status) &&
    (!query.tag || tags.includes(query.tag)) &&
    (!query.check || unmet.includes(query.check)) &&
    (!query.group || groups.includes(query.group)) &&
    (!query.text || texts().some((text) => text.toLowerCase().includes(query.text.toLowerCase())))
  );
}

function answer(data: Data, request: Request): unknown {
  const part = data.parts[request.part as number];
  if (!part) return undefined;
  const compared = data.comparisons[part.comparison ?? -1];
  switch (request.ask) {
    case "view": {
      const query = request.query as Query;
      const entries = (part.orders[query.sort] ?? []).flatMap((index) => part.entries[index] ?? []);
      const rows = entries.filter((entry) => matches(entry, query)).map(({ row }) => row);
      return {
        ...part.view,
        parts: data.parts[0]?.view.parts, // Only the first has them, as they are the same for all.
        page: { ...pageOf(rows, request.at as number, part.view.page.size), blessable: 0 },
      };
    }
    case "position": {
      const order = part.orders[NO_FILTER.sort] ?? [];
      const at = order.findIndex((index) => part.entries[index]?.row.id === request.id);
      return at < 0 ? undefined : at;
    }
    case "case": {
      const details = part.entries[request.case as number]?.details ?? [];
      return request.repeat === null
        ? details[0]
        : details.find(({ sample }) => sample?.repeat === request.repeat);
    }
    case "groups":
      return part.groups;
    case "compare": {
      if (!compared) return undefined;
      const { rows, size } = compared.comparison.page;
      const listed = rows.filter((row) => row.disagrees || !request.disagreements);
      return { ...compared.comparison, page: pageOf(listed, request.at as number, size) };
    }
    case "beside":
      return compared && Object.hasOwn(compared.besides, request.id as string)
        ? compared.besides[request.id as string]
        : undefined;
  }
}

export function overData(data: Data): Transport {
  return {
    async request(request): Promise<Reply> {
      const result = answer(data, request);
      return result === undefined || result === null ? { error: data.leftOut } : { result };
    },
    subscribe: () => () => {},
  };
}
