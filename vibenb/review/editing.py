"""What an edit by hand can start from: the golden's value at one place, or the output's."""

from collections.abc import Collection

import msgspec

from vibenb.actions.goldens.answers import Answers, judged_sample
from vibenb.diffing.paths import Item
from vibenb.diffing.rows import values_at
from vibenb.engine.results import CaseResult
from vibenb.errors import ConflictError
from vibenb.values import ABSENT, Json


def editing(answers: Answers, case: CaseResult, repeat: int, row: str, expanded: Collection[str]) -> Json:
    """Of that row of the sample's diff or, with no `row`, of the whole."""
    sample = judged_sample(answers.suite, case, repeat)
    diff = answers.diff(case, sample)
    if diff is None:
        raise ConflictError("The golden is no longer there. Look at the case again.")
    found = values_at(diff, row, expanded) if row else ((), diff.golden, diff.output)
    if found is None:
        raise ConflictError("That value is no longer there. Look at the case again.")
    steps, golden, output = found
    if not steps:  # A diff may have read the text "42" as a number.
        golden = answers.check(case).value(answers.subject(case, sample).golden)
    place = [step.index if isinstance(step, Item) else step for step in steps]
    return {
        "golden": _typed(golden),
        "output": None if sample.answer.secrets else _typed(output),
        "steps": None if golden is ABSENT else place,
    }


def _typed(value: Json) -> Json:
    """A browser's text box drops carriage returns, so text that has any is edited as JSON."""
    if value is ABSENT:
        return None
    if isinstance(value, str) and "\r" not in value:
        return {"text": value, "json": False}
    return {"text": msgspec.json.format(msgspec.json.encode(value)).decode(), "json": True}
