/**
 * A read-only transport over what `vibenb/review/embedded.py` put in the page. It only picks and pages:
 * the orders, the measures and the texts to search are those that Python itself lists by.
 */
import type { Reply, Transport } from "../components/transport";
import { NO_FILTER } from "../components/useView";
import type { EmbeddedCase, Query, ReportData, Request } from "../generated";

function pageOf<Row>(rows: Row[], at: number | undefined, size: number) {
  const offset = Math.floor(Math.max(0, Math.min(at ?? 0, rows.length - 1)) / size) * size;
  return { rows: rows.slice(offset, offset + size), offset, size, total: rows.length };
}

function matches({ row, tags, unmet, groups, cells, searched }: EmbeddedCase, query: Query): boolean {
  const wanted = query.text?.toLowerCase();
  return (
    (!query.status || row.status === query.status) &&
    (!query.tag || tags.includes(query.tag)) &&
    (!query.check || unmet.includes(query.check)) &&
    (!query.group || groups.includes(query.group)) &&
    (!query.cell || cells.includes(query.cell)) &&
    (!wanted || searched.some((text) => text.includes(wanted)))
  );
}

function answer(data: ReportData, request: Request): unknown {
  if (request.ask === "vega") return data.vega;
  if (request.ask === "scan") return data.scanPages[request.digest]?.[request.page ?? 0];
  const part = "part" in request && data.parts[request.part ?? 0];
  if (!part) return undefined;
  const compared = data.comparisons[part.comparison ?? -1];
  const inOrder = (sort: string) => (part.orders[sort] ?? []).flatMap((index) => part.entries[index] ?? []);
  switch (request.ask) {
    case "view": {
      const query = { ...NO_FILTER, ...request.query };
      const rows = inOrder(query.sort)
        .filter((entry) => matches(entry, query))
        .map(({ row, measures }) => ({ ...row, measure: measures[query.sort] ?? row.measure }));
      return {
        ...part.view,
        parts: data.parts[0]?.view.parts, // Only the first has them, as they are the same for all.
        page: { ...pageOf(rows, request.at, part.view.page.size), blessable: 0 },
      };
    }
    case "position":
      return Math.max(
        0,
        inOrder(NO_FILTER.sort).findIndex(({ row }) => row.id === request.id),
      );
    case "case": {
      const details = part.entries[request.case]?.details ?? [];
      return request.repeat === null
        ? details[0]
        : details.find(({ sample }) => sample?.repeat === request.repeat);
    }
    case "groups":
      return part.groups;
    case "metrics":
      return part.metrics;
    case "compare": {
      if (!compared) return undefined;
      const { rows, size } = compared.comparison.page;
      const listed = rows.filter((row) => row.disagrees || !request.disagreements);
      return { ...compared.comparison, page: pageOf(listed, request.at, size) };
    }
    case "beside":
      return compared && Object.hasOwn(compared.besides, request.id)
        ? compared.besides[request.id]
        : undefined;
  }
}

export function overData(data: ReportData): Transport {
  return {
    async request(request): Promise<Reply> {
      const result = answer(data, request);
      return result === undefined || result === null ? { error: data.leftOut } : { result };
    },
    subscribe: () => () => {},
  };
}
