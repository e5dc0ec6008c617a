"""What a function returns is equal to its golden only if it says the same."""

import dataclasses
import json

import pandas as pd
import pydantic
import pytest

from vibenb import Suite, diff
from vibenb.marks import marked_json, unmarked
from vibenb.values import to_json


class Action(pydantic.BaseModel):
    claim: str = "c1"


class Approve(Action):
    pass


class Reject(Action):
    pass


class Refund(Action):
    amount: int


class Plan(pydantic.BaseModel):
    action: Action = Action()
    later: dict[str, list[Action]] = {}


class Envelope(pydantic.BaseModel):
    body: pydantic.BaseModel


class Plans(pydantic.RootModel[list[Action]]):
    pass


@dataclasses.dataclass
class Open:
    claim: str = "c1"


@dataclasses.dataclass
class Close:
    claim: str = "c1"


@dataclasses.dataclass
class Ticket:
    step: "Open | Close"


def years(*index):
    return pd.DataFrame({"sales": [1, 2]}, index=list(index))


@pytest.fixture(autouse=True)
def _in_project(project, monkeypatch):
    monkeypatch.chdir(project.folder)


def run(output, case=None, **keys):
    return Suite("s", function=lambda ctx: output, cases=[{"id": "a", **(case or {})}], **keys).run()


def status(*arguments, **keys):
    (found,) = run(*arguments, **keys).to_pandas()["status"]
    return found


@pytest.mark.parametrize(
    ("golden", "other"),
    [
        (Plan(action=Refund(amount=10)), Plan(action=Refund(amount=9999))),
        (Plan(later={"a": [Refund(amount=10)]}), Plan(later={"a": [Refund(amount=9999)]})),
        (Plans([Refund(amount=10)]), Plans([Refund(amount=9999)])),
        (Envelope(body=Refund(amount=10)), Envelope(body=Refund(amount=9999))),
        (Approve(), Reject()),
        (Plan(), Plan(action=Reject())),
        (Plan(action=Approve()), Plan()),
        ({"all": [Approve(), Reject()]}, {"all": [Approve(), Approve()]}),
        (Open(), Close()),
        (Ticket(Open()), Ticket(Close())),
        (years(2023, 2024), years(1999, 2000)),
        (years(0, 1), years(1, 2)),
        ({"by_stars": years(0, 1)}, {"by_stars": years(4, 5)}),
        ({"total": 10}, '```json\n{"total": 10}\n```'),
        ('{"total": 10}', {"total": 10}),
    ],
)
def test_outputs_that_differ_fail_until_they_are_blessed(golden, other):
    run(golden).bless()
    assert (status(golden), status(other)) == ("passed", "failed")
    run(other).bless()
    assert (status(golden), status(other)) == ("failed", "passed")


@pytest.mark.parametrize(
    ("expected", "output"),
    [
        ({"action": {"claim": "c1", "amount": 1}, "later": {}}, Plan(action=Refund(amount=1))),
        (Approve(), {"claim": "c1"}),
        ([{"sales": 1}, {"sales": 2}], years(3, 7)),
        (years(0, 1), years(1, 0)),
        ({"total": 10}, '```json\n{"total": 10}\n```'),
    ],
)
def test_a_golden_is_held_only_to_what_it_says(expected, output):
    assert status(output, {"expected": expected}) == "passed"


def test_row_labels_that_are_lost_are_a_difference():
    assert status(years(0, 1), {"expected": years(2023, 2024)}) == "failed"


def test_row_labels_that_are_new_are_a_difference_in_a_part_and_in_diff():
    expect = [{"type": "golden", "path": "table"}]
    run({"table": years(0, 1)}, expect=expect).bless()
    assert status({"table": years(1, 0)}, expect=expect) == "passed"
    assert status({"table": years(1, 2)}, expect=expect) == "failed"
    assert diff(years(0, 1), years(1, 2)).differences


def test_a_class_is_named_only_where_there_is_a_choice_and_only_comparisons_see_it(project):
    run(Plan(later={"a": [Approve()]})).bless()
    (path,) = project.folder.glob(".vibenb/goldens/s/*.json")
    assert json.loads(path.read_text())["output"] == {
        "__class__": "Plan",
        "action": {"claim": "c1"},
        "later": {"a": [{"__class__": "Approve", "claim": "c1"}]},
    }
    blind = [
        {"type": "not_contains", "value": "Approve"},
        {"type": "json_schema", "schema": {"maxProperties": 1}},
        {"type": "custom", "evaluator": lambda output: output == {"claim": "c1"}},
    ]
    assert status(Approve(), expect=blind, golden=False) == "passed"


def test_an_evaluator_sees_classes_that_differ_from_the_goldens():
    same = [{"type": "custom", "evaluator": lambda output, golden: output == golden}]
    assert status(Approve(), {"expected": Approve()}, expect=same) == "passed"
    assert status(Reject(), {"expected": Approve()}, expect=same) == "failed"


def test_a_models_own_serializers_aliases_and_exclusions_hold():
    class Inner(pydantic.BaseModel):
        shown: int = 1
        hidden: int = pydantic.Field(2, exclude=True)

    class Outer(pydantic.BaseModel, serialize_by_alias=True, extra="allow"):
        inner: Inner = pydantic.Field(Inner(), serialization_alias="Inner")
        short: Inner = Inner()

        @pydantic.field_serializer("short")
        def _short(self, value):
            return {"n": value.shown}

    value = Outer(more=Inner())
    assert unmarked(marked_json(value)) == to_json(value)
