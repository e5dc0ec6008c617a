"""What every view shares: statuses as they are shown, notices, pages and bounded text."""

from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Final, Generic, Literal, NamedTuple, TypeVar

import msgspec

from vibenb.diffing.word_diff import Segment, read_marked
from vibenb.engine.results import CaseResult, RunResult, SampleResult, SuiteResult
from vibenb.errors import VibenbError
from vibenb.reports import phrases
from vibenb.store.history import Status
from vibenb.store.records import Body, ModelCall
from vibenb.values import ABSENT, Json, as_text, laid_out
from vibenb.wording import clip

if TYPE_CHECKING:
    import altair as alt

Spec = dict[str, Json]
"""A Vega-Lite specification, made by Altair."""
Shown = Status | Literal["unsettled", "outdated", "pending", "xfail"]
"""Three kinds of case have no verdict to show: a suspect that needs more samples, one whose answers are from
before the project changed, and one that was not reached. A known failure has one that is not red."""
Level = Literal["info", "warning", "error"]

ORDER: Final[tuple[Shown, ...]] = (
    "failed",
    "regressed",
    "error",
    "unsettled",
    "unreviewed",
    "outdated",
    "xfail",
    "passed",
    "pending",
)
PAGE: Final = 50
LINE: Final = 160
PASSAGE: Final = 10_000
T = TypeVar("T")
Item = TypeVar("Item")


class View(msgspec.Struct, rename="camel"):
    """What is sent to the components. `scripts/view_types.py` writes their TypeScript types from these."""


class Notice(View):
    level: Level
    text: str


class Passage(View):
    name: str
    text: str


class Extent(View):
    offset: int
    size: int
    total: int


class Page(Extent, Generic[T]):
    rows: list[T]


class TypedValue(View):
    """A value as it stands in an editor: text, or JSON to be read."""

    text: str
    json: bool


class VegaScript(View):
    source: str


class ReviewedSuite(NamedTuple):
    """One suite on one target, and the run that it is from."""

    run: RunResult
    suite: SuiteResult
    name: str


def asset(name: str) -> str:
    """One of the built scripts and styles."""
    return (Path(__file__).parent.parent / "static" / name).read_text(encoding="utf-8")


def spec_of(chart: "alt.LayerChart") -> Spec:
    """Without the user's Altair theme: the views have their own."""
    spec = chart.to_dict(validate=False, context={"pre_transform": False})
    return {key: value for key, value in spec.items() if key not in ("config", "usermeta", "background")}


def status_of(case: CaseResult) -> Shown:
    if not (case.samples and case.checks):
        return "pending"
    if case.out_of_date:
        return "outdated"
    return "unsettled" if case.unsettled else "xfail" if case.fails_as_known else case.status


def sample_status(sample: SampleResult) -> Status:
    if sample.passed is None:
        return (
            "unreviewed"
            if sample.answer.can_be_judged and sample.current and not sample.current.golden
            else "error"
        )
    return "passed" if sample.passed else "failed"


def word(status: Shown) -> str:
    return f"{phrases.WORDS[status]}, run again" if status == "outdated" else phrases.WORDS[status]


def reason(case: CaseResult) -> str:
    """One line on why a case has its status, where the status does not say it all."""
    if case.out_of_date:
        return clip(case.out_of_date, LINE)
    if case.status == "passed" or not case.samples or (case.status == "unreviewed" and case.golden == "none"):
        return ""
    positions = [position for position, check in enumerate(case.checks) if check.status == case.status]
    if not positions:
        return ""
    reply = case.checks[positions[0]].info.reply if case.status != "error" else 0
    return clip(f"reply {reply}: " * bool(reply) + phrases.reason(case, positions[0]), LINE)


def marked_words(line: str) -> list[Segment]:
    """A line that tells a difference, with its changed words marked. Empty if it marks none."""
    words = read_marked(line)
    return words if any(each.status != "same" for each in words) else []


def notice(level: Level, text: str) -> Notice:
    return Notice(level, clip(text, PASSAGE))


def page(items: Sequence[Item], at: int, row: Callable[[Item], T], size: int = PAGE) -> Page[T]:
    """The page that holds position `at`."""
    offset = max(0, min(at, len(items) - 1)) // size * size
    return Page(offset, size, len(items), [row(item) for item in items[offset : offset + size]])


def replying(work: Callable[[], object]) -> Json:
    """`{"result": ...}` as plain JSON values, or `{"error": ...}` with a message for the reviewer."""
    try:
        return {"result": msgspec.to_builtins(work())}
    except VibenbError as error:
        return {"error": str(error)}
    except msgspec.DecodeError as error:
        return {"error": f"The request was not understood: {error}. Reload the page."}


def passage(name: str, value: Json, most: int = PASSAGE) -> Passage:
    return Passage(name, clip(laid_out(value), most))


def inputs(case: CaseResult, body: Body | None = None, most: int = PASSAGE) -> list[Passage]:
    """What the case was asked. A sample's `body` has what the `inputs` loader gave, and the model's own turns."""
    info, loaded = case.info, body.input if body else ABSENT
    calls = body.trace.calls if body and body.trace else []
    asked = info.input if loaded is ABSENT else loaded
    if type(asked) is dict and asked.keys() == {"file", "sha256"}:  # How a folder's file is remembered.
        asked = asked["file"]
    found = [passage(name, said, most) for name, said in _turns(info.turns, calls)]
    found += [passage("input", asked, most)] if asked is not None and not found else []
    return found + [passage(name, value, most) for name, value in info.own.get("variables", {}).items()]


def _turns(turns: Sequence[Json], made: Sequence[ModelCall]) -> Iterator[tuple[str, Json]]:
    """Who speaks, and what. A tool's result is named after the call that it answers."""
    tools: dict[str, str] = {}
    replies = {call.turn: call.reply.content for call in made if call.reply}
    number = 0
    for turn in turns:
        role, content, calls = turn["role"], turn["content"], turn.get("tool_calls") or []
        if role == "tool":
            tool = tools.get(turn.get("tool_call_id")) or turn.get("name") or "tool"
            yield f"{tool} returns", content
        elif turn.get("open"):
            number += 1
            yield f"reply {number}", replies.get(number) or "(the model answers here)"
        elif content or not calls:
            yield role, content
        for call in calls:
            function = call.get("function", call)
            tools[call.get("id")] = function["name"]
            yield f"{role} calls", f"{function['name']}({as_text(function.get('arguments', ''))})"
