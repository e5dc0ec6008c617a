"""`Suite` and `Run`, from Python."""

import asyncio
import dataclasses
import datetime as dt
import decimal
import enum
import os
import signal
import sys
import threading
import uuid
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pydantic
import pytest

import vibenb
from vibenb import Suite


@pytest.fixture(autouse=True)
def _in_project(project, monkeypatch):
    monkeypatch.chdir(project.folder)


def test_a_dataframe_gives_the_cases_and_a_run_gives_one_back():
    tickets = pd.DataFrame({"id": ["a", "b"], "input": ["x", "y"], "tone": ["dry", "warm"]})

    def answer(ctx):
        ctx.report_cost(0.25)
        ctx.report_cost(0.25)
        return f"{ctx.case_id} {ctx.input} {ctx.vars['tone']}"

    run = Suite("job", function=answer, cases=tickets, expect=[{"type": "contains", "value": "dry"}]).run()
    assert (run.exit_code, run.counts, run.calls, run.cost) == (1, {"passed": 1, "failed": 1}, 2, 1.0)
    assert run.to_pandas()["output"].tolist() == ["a x dry", "b y warm"]


class Colour(enum.Enum):
    RED = "red"


class Invoice(pydantic.BaseModel):
    due: dt.date
    total: decimal.Decimal


@dataclasses.dataclass
class Line:
    sku: str
    tags: frozenset


ODD_VALUES = [
    [dt.date(2026, 3, 4), dt.datetime(2026, 3, 4, 5, 6, tzinfo=dt.UTC), dt.time(1, 2), dt.timedelta(days=1)],
    [decimal.Decimal("12.50"), decimal.Decimal("0.1234567890123456789012"), decimal.Decimal("NaN")],
    [np.float32(0.1), np.int64(7), np.bool_(True), np.array([[1.5, np.nan]]), np.datetime64("2026-03-04")],
    [float("nan"), float("inf"), -0.0, 1e308, 5e-324, 10**30, -(10**4000), 10**5000],
    [{3, 1, "a", None}, (1, 2), {1: "a", None: "b", (1, 2): "c"}, b"\xff", uuid.UUID(int=1), Colour.RED],
    ["\x00\u2028😀", "\ud800", "e\u0301", {"\udfff": 1}, np.str_("a")],
    Invoice(due=dt.date(2026, 3, 4), total=decimal.Decimal("9.99")),
    Line("A1", frozenset("ab")),
    pd.DataFrame(
        {"when": pd.to_datetime(["2026-03-04", None]), "n": pd.array([1, None]), "x": [0.5, np.nan]}
    ),
    pd.DataFrame({"k": ["a", "b"], "v": [1, 2]}).set_index("k"),
    None,
]


@pytest.mark.parametrize("value", ODD_VALUES, ids=range(len(ODD_VALUES)))
def test_an_output_equals_its_own_golden_after_a_reload(value):
    suite = Suite("job", function=lambda ctx: value, cases=[{"id": "a"}])
    assert len(suite.run().bless().written) == 1
    assert suite.run().passed
    assert Suite("job", function=lambda ctx: [value], cases=[{"id": "a"}]).run().counts == {"failed": 1}


def test_a_function_that_returns_text_for_a_number_has_changed_but_a_tables_text_stands_for_one():
    Suite("job", function=lambda ctx: 4, cases=[{"id": "a"}]).run().bless()
    assert Suite("job", function=lambda ctx: "4", cases=[{"id": "a"}]).run().counts == {"failed": 1}
    assert Suite("job", function=lambda ctx: 4, cases=[{"id": "b", "expected": "4"}]).run().passed


def test_an_output_with_no_stable_form_errors_its_case():
    looped = []
    looped.append(looped)
    outputs = {"object": object(), "looped": looped, "keys": {1: 1, "1": 2}, "fine": 1}
    run = Suite(
        "job", function=lambda ctx: outputs[ctx.case_id], cases=[{"id": name} for name in outputs]
    ).run()
    assert run.counts == {"error": 3, "unreviewed": 1}


def test_a_function_that_changes_its_input_does_not_change_the_next_samples():
    cases = [{"id": "a", "input": {"items": [1, 2]}, "expected": 2}]
    assert Suite("job", function=lambda ctx: ctx.input["items"].pop(), cases=cases, runs=3).run().passed


def test_a_blessed_change_is_a_one_line_change_whatever_the_order_of_keys(project):
    Suite("job", function=lambda ctx: {"a": 1, "b": {"c": 2, "d": 3}}, cases=[{"id": "x"}]).run().bless()
    (before,) = project.files(".vibenb/goldens").values()
    Suite("job", function=lambda ctx: {"b": {"d": 4, "c": 2}, "a": 1}, cases=[{"id": "x"}]).run().bless()
    assert list(project.files(".vibenb/goldens").values()) == [before.replace(b'"d": 3', b'"d": 4')]


def test_a_group_of_differences_is_accepted_at_once_and_undone_at_once():
    cases = [{"id": f"c{n}", "input": n} for n in range(20)]
    Suite("job", function=lambda ctx: {"currency": "$", "total": ctx.input}, cases=cases).run().bless()
    run = Suite("job", function=lambda ctx: {"currency": "USD", "total": ctx.input or -1}, cases=cases).run()
    currency, _ = run.groups()
    assert currency.sentence == "`currency`: `$` -> `USD` in 20 cases"

    run.accept(currency)
    assert run.counts == {"passed": 19, "failed": 1}
    assert [str(difference) for difference in run.diff("c0").differences] == ["total: 0 -> -1"]
    run.undo()
    assert run.counts == {"failed": 20}


def test_async_state_survives_from_run_to_run_and_arun_uses_the_callers_loop():
    loops = []

    async def answer(ctx):
        loops.append(asyncio.get_running_loop())
        return 1

    async def main():
        await suite.arun()
        suite.run()
        return asyncio.get_running_loop()

    suite = Suite("job", function=answer, cases=[{"id": "a"}])
    suite.run()
    assert asyncio.run(main()) is loops[1] is not loops[0] and loops[2] is loops[0]


def test_an_interrupt_stops_even_a_function_that_swallows_it_and_keeps_the_answers_so_far():
    async def answer(ctx):
        if ctx.input >= 3:
            os.kill(os.getpid(), signal.SIGINT) if ctx.input == 3 else None
            try:
                await asyncio.sleep(100)
            except BaseException:
                return "swallowed"
        return "ok"

    with pytest.raises(KeyboardInterrupt):
        Suite(
            "job", function=answer, cases=[{"id": f"c{n}", "input": n} for n in range(50)], concurrency=1
        ).run()
    kept = vibenb.open_run()
    assert kept.exit_code == 130 and kept.output("c2") == "ok" and kept.counts["error"] >= 46


def test_a_baseline_entry_follows_its_check_and_goes_stale_with_it():
    def suite(passes, *words):
        expect = [{"type": "contains", "value": word} for word in words]
        answer = lambda ctx: "a b c" if ctx.repeat < passes else "b"  # noqa: E731
        return Suite("job", function=answer, cases=[{"id": "x"}], expect=expect, runs=20, threshold=0.5)

    suite(20, "a", "b").approve()
    assert suite(19, "a", "b").run().counts == {"passed": 1}
    assert suite(18, "b", "a").run().counts == {"regressed": 1}
    assert suite(18, "c", "b").run().counts == {"passed": 1}


def test_an_outage_never_replaces_a_baseline(project):
    def suite(answer):
        return Suite("job", function=answer, cases=[{"id": "x", "expected": 1}], runs=4)

    suite(lambda ctx: 1).approve()
    before = project.files(".vibenb/baselines")
    assert suite(lambda ctx: 1 / 0 if ctx.repeat else 0).run().approve().exit_code == 3
    assert project.files(".vibenb/baselines") == before


def test_runs_auto_spends_its_extra_samples_on_the_suspect():
    calls = []

    def suite(broken):
        def answer(ctx):
            calls.append(ctx.case_id)
            return "no" if ctx.case_id == broken and ctx.repeat % 3 else "ok"

        cases = [{"id": f"c{n}"} for n in range(10)]
        return Suite(
            "job", function=answer, cases=cases, runs="auto", expect=[{"type": "contains", "value": "ok"}]
        )

    assert suite(None).approve().calls == 200
    assert (suite(None).run().exit_code, len(calls)) == (0, 230)
    calls.clear()
    run = suite("c4").run()
    assert run.counts == {"passed": 9, "regressed": 1} and len(calls) - calls.count("c4") == 27
    assert vibenb.open_run().counts == run.counts


def test_comparing_models_keeps_one_judge(model):
    model.respond = lambda request: '{"pass": true, "reason": "fine"}' if len(request.input) > 20 else "hi"
    expect = [{"type": "llm_judge", "criteria": "Polite?"}]
    run = Suite("chat", model="gpt-6-luna", cases=[{"input": "Hello"}], expect=expect).run(
        targets=["gpt-6.1-terra", "claude-haiku-5-5"]
    )
    assert run.passed
    models = sorted(request.model for request in model.requests)
    assert models == ["claude-haiku-5-5", "gpt-6-luna", "gpt-6-luna", "gpt-6.1-terra"]
    with pytest.raises(vibenb.VibenbError, match="is an experiment"):
        run.approve()


def test_a_function_runs_on_any_executor_and_its_reports_come_back():
    def answer(ctx):
        ctx.report_cost(0.5)
        return 1 / ctx.input and threading.current_thread().name.split("_")[0]

    with ThreadPoolExecutor(thread_name_prefix="theirs") as executor:
        run = Suite(
            "job",
            function=answer,
            cases=[{"id": "a", "input": 1}, {"id": "b", "input": 0}],
            executor=executor,
        ).run()
    assert (run.output("a"), run.cost, run.counts) == ("theirs", 1.0, {"unreviewed": 1, "error": 1})


@pytest.mark.parametrize(("judge", "status"), [({}, "passed"), ({"model": "gpt-4o"}, "regressed")])
def test_a_judge_that_follows_the_cases_model_is_another_judge_when_that_changes(model, judge, status):
    def suite(name, *verdicts):
        left = iter(verdicts)
        model.respond = lambda request: f'{{"pass": {next(left)}}}' if request.system else "Hi"
        expect = [{"type": "llm_judge", "criteria": "Kind?", **judge}]
        return Suite("job", model=name, cases=["Hello"], expect=expect, runs=2, threshold=0.5)

    suite("gpt-4o", "true", "true").approve()
    assert suite("gpt-4o", "true", "false").run().counts == {"regressed": 1}
    assert suite("gpt-4o-mini", "true", "false").run().counts == {status: 1}


@pytest.mark.parametrize(
    ("method", "options", "message"),
    [
        ("run", {"cases": []}, "`cases` is empty"),
        ("run", {"cases": [8]}, "no case '8'"),
        ("run", {"max_cost": float("nan")}, "above zero"),
        ("run", {"max_cost": "1"}, "above zero"),
        ("run", {"variables": {"a": object()}}, "In a variable"),
        ("run", {"record": True, "replay": True}, "Give one of them"),
        ("approve", {"variables": {"a": 1}}, "experiment cannot be approved"),
    ],
)
def test_a_wrong_option_is_refused_before_any_call(method, options, message):
    calls = []
    with pytest.raises(vibenb.VibenbError, match=message):
        getattr(Suite("job", function=calls.append, cases=[{"id": 7}]), method)(**options)
    assert not calls


def test_a_loader_of_cases_that_exits_does_not_end_the_run_green():
    with pytest.raises(vibenb.VibenbError, match="loading the cases failed"):
        Suite("job", function=str, cases_from=lambda: sys.exit(0)).run()


def test_a_bulk_bless_takes_no_sample_and_prints_one_line():
    run = Suite("job", function=lambda ctx: 1, cases=[{"id": "a"}, {"id": "b", "expected": 2}]).run()
    with pytest.raises(vibenb.VibenbError, match="goes with a case"):
        run.bless(sample=1)
    assert repr(run.bless()) == "<1 golden written; skipped: b has an `expected` value>"
    assert repr(run.approve()) == "<Checks: 2 approved, 0 incomplete, 0 unreviewed>"


def test_a_key_in_an_input_is_no_part_of_the_cases_id(project, model):
    run = Suite("job", model="gpt-4o", cases=[f"Is {model.key} valid?"]).run()
    stored = project.files()
    assert run.to_pandas()["case"][0].startswith("is-valid-")
    assert model.key[:9] not in repr(stored)


def test_a_lone_surrogate_in_any_text_is_spelt_out(model):
    odd, spelt = "a\ud800b", "a\\ud800b"
    cases = [{"id": odd, "turns": [{"role": "user", "content": odd}], odd: 1}]
    expect = [{"type": "contains", "value": odd}]
    suite = Suite(odd, model="gpt-6-luna", prompt=odd, tags=[odd], cases=cases, expect=expect)
    run = suite.run(cases=[odd], tag=odd, variants={odd: {"prompt": odd}, "plain": {}})
    assert run.counts == {"passed": 2}
    assert vibenb.open_run(run.id).output(spelt, suite=spelt, variant=spelt) == spelt


def test_reports_and_tables_hold_an_objects_fields_without_its_class(project):
    project.write(
        "job.py",
        "import dataclasses\nLine = dataclasses.make_dataclass('Line', ['n'])\ndef f(ctx): return [Line(1)]",
    )
    project.write("vibenb.yaml", "tests: [{id: s, function: 'job.py:f', cases: [{id: a}]}]")
    (suite,) = project.cli("run", "-o", "json", code=1).json["results"]
    assert "__class__" not in str(suite["caseResults"][0]["output"])
    assert vibenb.open_run(folder=project.folder).to_pandas()["output"].tolist() == [[{"n": 1}]]
