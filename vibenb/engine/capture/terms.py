"""What one execution of the user's code may reuse, and how its requests are named. It can travel to a worker."""

import functools
import re
from collections.abc import Callable, Sequence

from msgspec import Struct

from vibenb.errors import SuiteError
from vibenb.providers.prices import Prices
from vibenb.spec.attachments.attachment import Attachment
from vibenb.store.records import Trace
from vibenb.store.root import Store

_MONTH = r"(?:Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)[a-z]*\.?"
_DAY = r"\d\d?(?:st|nd|rd|th)?"
_NAMED_RULES = {
    "date": r"(?:\b(?:Mon|Tue|Wed|Thu|Fri|Sat|Sun)[a-z]*,? +)?(?<!\d)"
    rf"(?:\d{{4}}[-/]\d\d?[-/]\d\d?|\d\d?[/.]\d\d?[/.]\d{{4}}|{_MONTH} +{_DAY},? \d{{4}}|{_DAY} {_MONTH},? \d{{4}})",
    "time": r"(?<!\d)\d\d?:\d\d(?::\d\d(?:\.\d+)?)?(?: ?[AaPp][Mm]\b)?(?:Z|[+-]\d\d:?\d\d)?",
    "uuid": r"[0-9a-fA-F]{8}(?:-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}",
}


class Kept(Struct, omit_defaults=True):
    """A call, or a recorded step with all that happened in it, as the cache holds it."""

    trace: Trace
    run: str = ""
    """The run that paid for it."""


class Terms(Struct):
    store: Store
    prices: Prices
    repeat: int
    caller: str = ""
    """Sets these calls apart from equal ones that other code makes for the sample, or that other cases make."""
    ignored: tuple[str, ...] = ()
    reports_cost: bool = False
    replay: bool = False
    reuse: bool = False
    resumed: frozenset[str] = frozenset()
    """The runs whose paid calls this one takes over."""
    repeated: bool = False
    files: Sequence[Attachment] = ()
    """The case's images and documents."""
    known: dict[str, Trace] = {}
    """By key: what was recorded or, outside a replay, what the resumed runs hold."""


def by_key(traces: Sequence[Trace]) -> dict[str, Trace]:
    """Each call that has a reply, and each recorded step with the events inside it, which come after it."""
    known: dict[str, Trace] = {}
    for trace in traces:
        known |= {call.key: Trace([call]) for call in trace.calls if call.response}
        known |= {step.key: inside(trace, step.key) for step in trace.steps if step.key and not step.error}
    return known


def inside(trace: Trace, key: str) -> Trace:
    steps = [step for step in trace.steps if step.key == key or key in step.within]
    return Trace([call for call in trace.calls if key in call.within], steps)


@functools.cache
def blanking(rules: tuple[str, ...]) -> Callable[[str], str] | None:
    """Takes out of a text what `ignore_in_requests` names."""
    patterns = []
    for rule in rules:
        try:
            patterns.append(re.compile(_NAMED_RULES.get(rule, rule)))
        except re.error as error:
            raise SuiteError(f"{rule!r} is not `date`, `time`, `uuid` or a regex: {error}.") from None

    def blank(text: str) -> str:
        for pattern in patterns:
            text = pattern.sub("\0", text)
        return text

    return blank if patterns else None
