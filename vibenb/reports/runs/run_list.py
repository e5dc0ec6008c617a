"""The stored runs, as a table and as JSON."""

from collections import Counter
from collections.abc import Iterator, Sequence

from vibenb.actions.run import presets
from vibenb.actions.runs.run_list import ListedRun
from vibenb.reports import phrases
from vibenb.reports.blocks import Block, Table, Text
from vibenb.reports.phrases import MARKS, assignments, verdict
from vibenb.reports.runs.json_report import milliseconds, present
from vibenb.store.ids import iso_time
from vibenb.store.records import Header
from vibenb.values import ABSENT, Json
from vibenb.wording import clip, count, listed


def compose(runs: Sequence[ListedRun]) -> Iterator[Block]:
    if not runs:
        yield Text("There is no stored run. Make one with:", command="nbvibe run")
        return
    rows: list[list[str | Text]] = [
        [
            each.header.id,
            iso_time(each.header.started),
            listed(each.suites, 3),
            _result(each),
            phrases.duration(each.seconds),
            phrases.money(each.cost),
            _kind(each.header),
        ]
        for each in runs
    ]
    yield Table(["Run", "Time", "Suite", "Result then", "Duration", "Cost", "Kind"], rows, right=(4, 5))


def as_json(stored: Sequence[ListedRun]) -> dict[str, Json]:
    suites = {suite for each in stored for suite in each.suites}
    runs = [
        present(
            runId=each.header.id,
            timestamp=iso_time(each.header.started),
            durationMs=milliseconds(each.seconds),
            cost=ABSENT if each.cost is None else each.cost,
            workers=each.suites,
            status=each.status,
            cases=dict(each.counts),
            experiment=each.header.experiment,
            vars=each.header.variables,
        )
        for each in stored
    ]
    case = stored[0].case if stored else ""
    return {"datasetId": case or None, "worker": suites.pop() if len(suites) == 1 else None, "runs": runs}


def _result(run: ListedRun) -> Text:
    status = run.status
    if status is None:
        return Text("no verdict")
    if run.case:
        return Text("~ unsettled", MARKS[status][1]) if run.unsettled else verdict(status)
    counts = Counter[str](run.counts.elements()) + Counter(error=-run.unsettled, unsettled=run.unsettled)
    said = [
        phrases.tally(counts) + phrases.as_a_whole(run.verdict),
        "dropped as a whole" if run.dropped else "",
        count(run.problems, "problem") if run.problems else "",
    ]
    return Text("; ".join(filter(None, said)), MARKS[status][1])


def _kind(header: Header) -> str:
    words = [header.door, "sweep" * (presets.name_in(header) == "sweep"), "replay" * header.replay]
    words += [f"shard {header.shard[0]}/{header.shard[1]}"] if header.shard else []
    if header.experiment:
        names = ", ".join(each["name"] for each in header.selection.get("variants", ()))
        words.append(f"experiment {clip(names or assignments(header.variables), 60)}".rstrip())
    return ", ".join(filter(None, words))
