"""Labels on the judge, and its error rates."""

from collections.abc import Iterator, Sequence

from vibenb.actions.goldens.labels import JudgeRates, Rate
from vibenb.reports.text import safe, styled, table
from vibenb.store.case_records import Label
from vibenb.values import Json, as_text, dump
from vibenb.wording import count, interval, percent

NO_LABELS = "There are no labels yet. Give one with: nbvibe labels agree CASE (or disagree)"


def listing(labels: Sequence[Label]) -> str:
    rows = [
        [
            each.id,
            f"{each.suite}/{each.case}",
            safe(each.check, 40),
            safe(as_text(each.output), 40),
            "pass" if each.passed else "fail",
            "yes" if each.example else "",
        ]
        for each in labels
    ]
    return (
        "\n".join(table(["Label", "Case", "Check", "Output", "Should", "Example"], rows))
        if rows
        else NO_LABELS
    )


def listing_json(labels: Sequence[Label]) -> str:
    fields = ("id", "check", "input", "output", "passed", "reason", "example")
    return dump(
        [
            {"testId": each.suite, "caseId": each.case} | {name: getattr(each, name) for name in fields}
            for each in labels
        ]
    )


def rates(found: Sequence[JudgeRates]) -> str:
    return "\n".join(line for each in found for line in _lines(each))


def rates_json(found: Sequence[JudgeRates]) -> str:
    return dump(
        [
            {"testId": each.suite, "check": each.check, "judge": each.judge}
            | {"missedFailures": _rate_json(each.missed), "falseAlarms": _rate_json(each.false_alarms)}
            | {"examples": each.examples, "unjudged": each.unjudged}
            for each in found
        ]
    )


def _lines(found: JudgeRates) -> Iterator[str]:
    yield f"{styled(found.suite, bold=True)} {safe(found.check)} {styled(found.judge, dim=True)}"
    yield f"  Missed failures: {_rate(found.missed, 'fail')}"
    yield f"  False alarms: {_rate(found.false_alarms, 'pass')}"
    if found.examples:
        yield f"  Left out: {count(found.examples, 'label')} that the judge is shown as examples."
    if found.unjudged:
        yield (
            f"  Left out: {count(found.unjudged, 'label')} that only an earlier judge has seen. "
            "Ask this one with: nbvibe labels rates --rejudge"
        )


def _rate(rate: Rate, should: str) -> str:
    if rate.rate is None:
        return f"unknown, with no verdict on an answer that should {should}"
    answers = f"{rate.wrong:,} of {count(rate.total, 'answer')} that should {should}"
    return f"{answers} ({percent(rate.rate)}; 95% interval {interval(rate.interval)})"


def _rate_json(rate: Rate) -> Json:
    return {"wrong": rate.wrong, "total": rate.total, "rate": rate.rate, "interval": rate.interval}
