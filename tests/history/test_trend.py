"""What the trend counts, and where it finds a regression."""

import shutil

import pytest

import vibenb
from vibenb.engine.stats import wilson


def test_each_run_has_its_rate_interval_cost_and_latency(desk):
    runs = [desk.run(), desk.run(fail=["late"])]
    frame = desk.history().runs
    assert list(frame["run"]) == [run.id for run in runs]
    assert list(frame["pass_rate"]) == [1, 2 / 3]
    assert (frame["low"][1], frame["high"][1]) == pytest.approx(wilson(2, 3))
    assert list(frame["cost"]) == pytest.approx([run.cost for run in runs])
    assert (frame["cost"] > 0).all() and (frame["latency"] > 0).all()


def test_more_checks_on_the_same_answers_do_not_narrow_the_interval(desk):
    desk.run(expect=[{"type": "contains", "value": letter} for letter in "Sory"])
    row = desk.history().runs.iloc[0]
    assert (row["passed"], row["low"]) == (12, pytest.approx(wilson(3, 3)[0]))


def test_an_unknown_price_is_not_free(desk):
    desk.run(model="house-model")
    assert desk.history().runs["cost"].isna().all()
    assert "unknown" in desk.project.cli("history", code=0).out


def test_errors_and_unreviewed_cases_are_neither_passes_nor_regressions(desk):
    desk.run()
    desk.run(error=["late"])
    desk.run(error=["refund", "late", "lost"])
    desk.run(expect=[{"type": "golden"}])
    history = desk.history()
    counts = history.runs[["passed", "failed", "errors", "unreviewed"]].to_numpy().tolist()
    assert counts == [[3, 0, 0, 0], [2, 0, 1, 0], [0, 0, 3, 0], [0, 0, 0, 3]]
    assert list(history.runs["pass_rate"].isna()) == [False, False, True, True]
    assert list(history.cases.loc["desk", "late"]) == ["passed", "error", "error", "unreviewed"]
    assert history.first_regression is None


def test_a_regression_is_compared_with_the_last_pass_across_an_outage(desk):
    desk.run()
    desk.run(error=["late"], prompt="Be brief.")
    desk.run(fail=["late"], prompt="Be brief.")
    history = desk.history()
    assert list(history.runs["first_regression"]) == [False, False, True]
    assert "│ -Be kind.\n    │ +Be brief." in history.first_regression


def test_a_case_that_never_passed_is_no_regression_and_a_swap_is_one(desk):
    desk.run(fail=["lost"])
    desk.run(fail=["lost"])
    assert desk.history().first_regression is None
    desk.run(fail=["late"])
    found = desk.history().first_regression
    assert "1 check of desk stopped passing: late (contains)." in found
    assert "sampling noise" in found


def test_last_finds_the_first_regression_among_those_runs(desk):
    for fail in ([], ["late"], ["late"], ["late"], ["late", "lost"]):
        desk.run(fail=fail)
    assert list(desk.history(last=4).runs["first_regression"]) == [True, False, False, False]
    assert list(desk.history(last=3).runs["first_regression"]) == [False, False, True]
    assert "passing: lost" in desk.history(last=1).first_regression
    with pytest.raises(vibenb.VibenbError, match="at least 1"):
        desk.history(last=0)


def test_every_kind_of_edit_is_marked_at_its_run(desk):
    keys = {}
    desk.run()
    for edit in (
        {"prompt": "Be {{tone}}.", "variables": {"tone": "kind"}},
        {"variables": {"tone": "curt"}},
        {"model": "gpt-4o"},
        {"temperature": 0.5},
        {"cases": [{"id": "late", "input": "About late"}]},
        {"expect": [{"type": "contains", "value": "S"}]},
        {},
    ):
        keys |= edit
        desk.run(**keys)
    assert list(desk.history().runs["changes"]) == [
        "",
        "prompt edited; variables: tone (unset) → kind",
        "variables: tone kind → curt",
        "model: openai:gpt-4o-mini → openai:gpt-4o",
        "parameters: temperature (unset) → 0.5",
        "cases: 3 → 1",
        "checks edited",
        "",
    ]


def test_a_functions_edit_is_named(project):
    project.write(
        "vibenb.yaml", "tests:\n- {id: add, function: 'job.py:add', cases: [{input: 1, expected: 2}]}"
    )
    for step in (1, 100):
        project.write("job.py", f"def add(ctx):\n    return ctx.input + {step}")
        project.cli("run")
    assert "  function edited" in vibenb.history(folder=project.folder).first_regression


def test_a_filtered_run_is_set_apart_but_can_hold_the_regression(desk):
    desk.run()
    desk.run(fail=["late"], options={"cases": ["late"]})
    desk.run()
    history = desk.history()
    assert list(history.runs["scope"]) == ["whole", "filtered", "whole"]
    assert list(history.runs["changes"]) == ["", "", ""]
    assert list(history.runs["first_regression"]) == [False, True, False]
    assert list(history.cases.loc["desk", "lost"].isna()) == [False, True, False]
    assert "(0%)" in desk.project.cli("history", code=0).out


def test_reused_answers_never_count_twice(desk):
    reuse = {"fresh": False}
    desk.run(options=reuse)
    desk.run(options=reuse)
    assert len(desk.history().runs) == 1
    desk.run(options=reuse, expect=[{"type": "contains", "value": "Regret"}])
    history = desk.history()
    again = history.runs.iloc[1]
    assert (again["scope"], again["reused"], again["cost"]) == ("reused", 3, 0)
    assert again[["low", "latency"]].isna().all()
    assert list(history.check("late")["judged"]) == [1, 0]
    assert "checks edited" in history.first_regression
    assert len(desk.model.requests) == 3


def test_a_pass_on_reused_answers_after_a_bless_can_regress(desk):
    golden = {"expect": [{"type": "golden"}], "options": {"fresh": False}}
    desk.run(**golden).bless()
    desk.run(**golden)
    desk.run(fail=["late"], prompt="Be brief.", **golden)
    assert "late (golden)" in desk.history().first_regression


def test_a_replay_adds_nothing(desk):
    desk.run(options={"record": True})
    desk.run(options={"replay": True})
    assert len(desk.history().runs) == 1
    assert "1 run that only repeated stored answers" in desk.project.cli("history", code=0).out


def test_experiments_are_shown_only_on_request_and_never_regress(desk):
    desk.run()
    desk.run(fail=["late"], options={"targets": ["gpt-4o", "gpt-4.1"]})
    desk.run()
    assert list(desk.history().runs["changes"]) == ["", ""]
    everything = desk.history(experiments=True)
    assert list(everything.runs["variant"]) == ["", "gpt-4o", "gpt-4.1", ""]
    assert everything.runs["changes"][3] == ""
    assert everything.first_regression is None


def test_an_approval_marks_its_run_and_stands_in_for_it_on_another_machine(desk):
    run = desk.run()
    run.approve()
    expected = [[run.id, True, 3]]
    assert desk.history().runs[["run", "approved", "passed"]].to_numpy().tolist() == expected
    shutil.rmtree(desk.project.folder / ".vibenb" / "runs")
    assert desk.history().runs[["run", "approved", "passed"]].to_numpy().tolist() == expected
    desk.run(fail=["late"], model="gpt-4o")
    assert "model: openai:gpt-4o-mini → openai:gpt-4o" in desk.history().first_regression


def test_the_cases_that_need_a_look_come_first(desk):
    desk.run(fail=["lost"])
    desk.run(fail=["lost", "refund"])
    assert [case for _, case in desk.history().cases.index] == ["refund", "lost", "late"]
    desk.run(cases=[{"id": "late", "input": "About late"}])
    assert desk.history().cases.index[0] == ("desk", "late")


@pytest.mark.parametrize("runs", [0, 2])
def test_charts_are_valid_and_leave_altair_alone(desk, runs):
    import altair as alt

    for number in range(runs):
        desk.run(fail=["late"] * number)
    history, renderer = desk.history(), alt.renderers.active
    assert len(history.runs) == runs and history.cases.shape == (3 if runs else 0, runs)
    both = history.cost_chart() | history.latency_chart()
    for chart in (history.pass_rate_chart().properties(title="Ours") & both, history.heat_map()):
        assert set(chart._repr_mimebundle_()) == {"application/vnd.vegalite.v5+json", "text/plain"}
    assert alt.renderers.active == renderer
    theirs = (alt.Chart().mark_point() + alt.Chart().mark_line()).to_dict()
    assert type(alt.Chart.from_dict(theirs)) is alt.LayerChart


def test_a_drop_below_the_baseline_regresses_while_the_threshold_still_holds(desk):
    keys = {"runs": 4, "threshold": 0.5, "cases": [{"id": "late", "input": "About late"}]}
    desk.run(**keys).approve()
    answers = iter(["Sorry.", "No.", "Sorry.", "Sorry."])
    desk.model.respond = lambda request: next(answers)
    desk.suite(**keys).run()
    points = desk.history().check("About late")
    assert points[["status", "pass_rate", "first_regression"]].to_numpy().tolist() == [
        ["passed", 1, False],
        ["regressed", 0.75, True],
    ]


def test_a_suite_that_drops_as_a_whole_regresses_though_no_case_does(desk):
    cases = [{"id": f"c{number}", "input": f"About c{number}"} for number in range(12)]
    desk.run(cases=cases, runs="auto").approve()
    once = {f"About c{number}" for number in range(12)}
    desk.model.respond = lambda request: (
        once.remove(request.input) or "No." if request.input in once else "Sorry."
    )
    desk.suite(cases=cases, runs="auto").run()
    assert "desk as a whole dropped" in desk.history().first_regression
    assert desk.history().runs["open_regression"].iloc[-1]
    assert "dropped as a whole" in desk.project.cli("runs", code=0).out
    desk.run(cases=cases, runs="auto")
    assert not desk.history().runs["open_regression"].any()


def test_a_blessed_answer_counts_as_a_pass_though_no_run_saw_it_pass(desk):
    golden = {"expect": [{"type": "golden"}]}
    desk.run(fail=["late"], **golden)
    blessed = desk.run(**golden)
    blessed.bless()
    changed = desk.run(fail=["late"], prompt="Be brief.", **golden)
    assert list(desk.history().runs["first_regression"]) == [False, False, True]
    assert (
        "late (golden)" in desk.history().first_regression and "+Be brief." in desk.history().first_regression
    )
    shown = desk.project.cli("history", "show", "--case", "late", "--json", code=0).json
    assert [bool(each["firstRegression"]) for each in shown] == [False, False, True]
    changed.bless()
    desk.run(**golden)
    assert "late (golden)" in desk.history(last=1).first_regression


def test_an_answer_that_was_not_the_one_blessed_has_not_regressed(desk):
    golden = {"expect": [{"type": "golden"}]}
    desk.run(**golden)
    desk.run(fail=["late"], options={"variables": {"prompt": "Be brief."}}, **golden).bless()
    assert desk.run(**golden).counts == {"passed": 2, "failed": 1}
    assert desk.history().first_regression is None
