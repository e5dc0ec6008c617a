"""Labels on the judge, and its error rates."""

from collections.abc import Iterator, Sequence

from vibenb.actions.goldens.labels import JudgeRates, Rate
from vibenb.reports.blocks import Block, Heading, Table, Text
from vibenb.store.case_records import Label
from vibenb.values import Json, as_text
from vibenb.wording import clip, count, interval, percent

NO_LABELS = Text("There are no labels yet. Give one with: nbvibe labels agree CASE (or disagree)")


def listing(labels: Sequence[Label]) -> Iterator[Block]:
    rows = [
        [
            each.id,
            f"{each.suite}/{each.case}",
            clip(each.check, 40),
            clip(as_text(each.judged), 40),
            "pass" if each.passed else "fail",
            "yes" if each.example else "",
        ]
        for each in labels
    ]
    yield Table(["Label", "Case", "Check", "Output", "Should", "Example"], rows) if rows else NO_LABELS


def record(label: Label) -> Json:
    fields = ("id", "check", "input", "output", "passed", "reason", "example")
    found = {name: getattr(label, name) for name in fields}
    return {"testId": label.suite, "caseId": label.case} | found | {"output": label.judged}


def rates(judges: Sequence[JudgeRates]) -> Iterator[Block]:
    for found in judges:
        yield Heading(f"{found.suite} {found.check} {found.judge}")
        yield Text(f"Missed failures: {_rate(found.missed, 'fail')}")
        yield Text(f"False alarms: {_rate(found.false_alarms, 'pass')}")
        if found.examples:
            yield Text(f"Left out: {count(found.examples, 'label')} that the judge is shown as examples.")
        if found.unjudged:
            unseen = f"Left out: {count(found.unjudged, 'label')} that only an earlier judge has seen."
            yield Text(f"{unseen} Ask this one with:", command="nbvibe labels rates --rejudge")


def rates_json(judges: Sequence[JudgeRates]) -> Json:
    return [
        {"testId": each.suite, "check": each.check, "judge": each.judge}
        | {"missedFailures": _rate_json(each.missed), "falseAlarms": _rate_json(each.false_alarms)}
        | {"examples": each.examples, "unjudged": each.unjudged}
        for each in judges
    ]


def _rate(rate: Rate, should: str) -> str:
    if rate.rate is None:
        return f"unknown, with no verdict on an answer that should {should}"
    answers = f"{rate.wrong:,} of {count(rate.total, 'answer')} that should {should}"
    return f"{answers} ({percent(rate.rate)}; 95% interval {interval(rate.interval)})"


def _rate_json(rate: Rate) -> Json:
    return {"wrong": rate.wrong, "total": rate.total, "rate": rate.rate, "interval": rate.interval}
