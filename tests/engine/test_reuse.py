"""When a stored answer may stand in for a call, and when it is out of date."""

import contextlib
import json

import pytest

from vibenb.engine import reopen
from vibenb.engine.answer_cache import AnswerCache
from vibenb.engine.currency import CASE_EDITED, GOLDEN_REPLACED, Currency, origin_of, written_part
from vibenb.engine.planning.plan import Plan
from vibenb.engine.references import Reference
from vibenb.spec.definition import read_suite_file
from vibenb.spec.resolve import resolve
from vibenb.store import runs
from vibenb.store.records import Answer, Body
from vibenb.store.root import Store

ANSWER = Answer(cost=0.5, body=Body("Paris"))
SUITE = {"id": "s", "model": "m", "prompt": "Be brief.", "cases": [{"id": "a", "input": "France?"}]}
SUITE |= {"expect": [{"type": "golden"}]}


def write(project, **changes):
    return project.write("vibenb.yaml", json.dumps({"tests": [SUITE | changes]}))


@pytest.fixture
def cache(project, model):
    """An answer cache for the suite with some keys changed, and the names of its first call."""
    with contextlib.ExitStack() as stack:

        def make(*, reuse=True, replay=False, repeat=0, **changes):
            resolved = resolve(read_suite_file(write(project, **changes))[0])
            plan = Plan(
                resolved, resolved.cases, Store(project.folder), variant="", filtered=False, judge=None
            )
            answers = AnswerCache(plan, reuse=reuse, replay=replay)
            stack.callback(answers.cache.close)
            return answers, answers.name_ask(plan.ask(plan.cases[0]), repeat)

        yield make


def store(cache, **changes):
    answers, (key, origin) = cache(**changes)
    answers.cache.put(key + origin, ANSWER)
    answers.cache.flush()


def found(cache, **changes):
    answers, names = cache(**changes)
    return answers.find("a", *names, model=True)


def test_an_identical_request_is_reused_whatever_its_checks(cache):
    store(cache)
    assert found(cache, expect=[{"type": "contains", "value": "P"}]) == (ANSWER, "cache")


@pytest.mark.parametrize(
    "change",
    [
        {"prompt": "Be kind."},
        {"model": "other"},
        {"temperature": 0.5},
        {"cases": [{"id": "a", "input": "Spain?"}]},
        {"repeat": 1},
        {"reuse": False},
        {"replay": True},
    ],
)
def test_nothing_else_is(cache, change):
    store(cache)
    assert found(cache, **change) is None


def test_another_address_is_another_answer(cache, model, monkeypatch):
    store(cache)
    monkeypatch.setenv("OPENAI_BASE_URL", f"{model.url}/other/v1")
    assert found(cache) is None


def test_the_order_of_a_schemas_keys_counts(cache):
    def schema(*names):
        return {"type": "object", "properties": {name: {"type": "string"} for name in names}}

    store(cache, response_schema=schema("why", "city"))
    assert found(cache, response_schema=schema("why", "city"))
    assert found(cache, response_schema=schema("city", "why")) is None


def test_fresh_repeats_are_never_mixed_with_old_ones(cache):
    store(cache, runs=2, repeat=1)
    assert found(cache, runs=2, repeat=1)
    answers, names = cache(runs=2, reuse=False)
    answers.find("a", *names, model=True)
    answers.cache.flush()
    assert found(cache, runs=2, repeat=1) is None


def test_a_recording_is_held_to_what_is_written_and_not_to_the_address():
    assert written_part(origin_of("code", "here")) == written_part(origin_of("code", "there")) == "code"
    assert written_part(origin_of("", "here")) == ""


def test_an_answer_goes_out_of_date_with_its_golden_or_its_case(project, model):
    write(project)
    project.cli("run")
    home = Store(project.folder)
    (suite,) = reopen.read_run(home, runs.path_of(home, runs.list_ids(home)[0])).suites
    (case,) = suite.cases
    assert Currency(suite).reason(case, Reference()) == ""
    assert Currency(suite).reason(case, Reference("blessed", "x", "digest", "stamp")) == GOLDEN_REPLACED
    write(project, cases=[{"id": "a", "input": "Spain?"}])
    assert Currency(suite).reason(case) == CASE_EDITED
