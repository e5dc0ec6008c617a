"""A group's buttons promise what they do, and a clicked rule can be found again and removed."""

import json

import pytest

from tests.notebook.test_session import ask
from vibenb import Suite
from vibenb.actions.runs import stored_runs
from vibenb.review.session import Session
from vibenb.store.goldens import ClickedRule
from vibenb.store.record_folder import RecordFolder
from vibenb.store.root import Store

CASES = [{"id": "a"}, {"id": "b"}, {"id": "c"}]


def run(project, output, cases=CASES, **keys):
    return Suite("s", folder=project.folder, function=lambda ctx: output, cases=cases, **keys).run()


def opened(project, name=None):
    return Session(stored_runs.named_or_latest([Store.near(project.folder)], name, None, None))


def only_group(session):
    (group,) = ask(session, "groups")["groups"]
    return group


def test_accept_counts_only_the_cases_that_it_will_change(project):
    run(project, {"n": "old"}, CASES[:2]).bless()
    run(project, {"n": "new"}, [*CASES[:2], {"id": "c", "expected": {"n": "old"}}])
    session = opened(project)
    group = only_group(session)
    assert (group["cases"], group["accepts"]) == (3, 2)
    assert group["skips"] == ["Accepting skips c, as it has an `expected` value."]
    assert group["skips"][0] in project.cli("merge", "--list", code=0).out
    assert "in 2 cases" in ask(session, "accept_group", group=group["id"])["message"]
    assert (only_group(session)["cases"], only_group(session)["accepts"]) == (1, 0)


def test_a_kept_group_is_left_alone_by_every_bulk_action_until_it_is_released(project):
    run(project, {"n": "old"}).bless()
    later = run(project, {"n": "new"})
    name = only_group(opened(project))["id"]
    ask(opened(project), "keep_group", group=name)
    session = opened(project)
    assert (only_group(session)["kept"], only_group(session)["accepts"]) == (True, 0)
    ask(session, "accept_group", group=name)
    assert not later.accept(*later.groups()).written
    assert not later.bless().written
    assert project.golden("s", "a") == {"n": "old"}
    ask(session, "keep_group", group=name, kept=False)
    assert (only_group(session)["kept"], only_group(session)["accepts"]) == (False, 3)


def test_answers_from_before_their_golden_are_not_grouped(project):
    run(project, {"n": "first"}).bless()
    older = run(project, {"n": "second"})
    run(project, {"n": "third"}).bless("a")
    view = ask(opened(project, older.id), "groups")
    assert [(group["cases"], group["accepts"]) for group in view["groups"]] == [(2, 2)]
    assert "out of date: 1 case" in view["leftOut"]


def test_the_terminal_and_python_show_a_groups_values(project):
    def totals(*values):
        by_case = dict(zip("abcd", values, strict=True))
        cases = [{"id": case} for case in by_case]
        return Suite(
            "s", folder=project.folder, function=lambda ctx: {"total": by_case[ctx.case_id]}, cases=cases
        ).run()

    totals(10, 20, 30, 40).bless()
    cents, outlier = totals(10.01, 20.01, 30.01, -999).groups()
    assert (cents.values[0].cases, outlier.output) in [([case], "-999") for case in "abc"]
    listing = project.cli("merge", "--list", code=0).out
    for line in (
        "`total` changed by +0.01 in 3 cases",
        "`20` -> `20.01`",
        "`total`: `40` -> `-999` in 1 case",
    ):
        assert line in listing
    values = project.cli("merge", "-f", "json", code=0).json["groups"][0]["values"]
    assert {"golden": "30", "eval": "30.01", "cases": ["c"]} in values
    project.cli("merge", "--accept", cents.id, code=0)
    assert [project.golden("s", case)["total"] for case in "ad"] == [10.01, 40]


@pytest.fixture
def private(project):
    """A failing case whose id is made from its input."""
    cases = [{"input": "Alice Smith owes rent"}]
    run(project, {"n": 1, "m": 1}, cases).bless()
    run(project, {"n": 2, "m": 1}, cases)
    return opened(project)


def test_a_rule_for_one_case_keeps_its_input_out_of_git_and_is_listed_removed_and_restored(project, private):
    ask(private, "rule", path="n", rule='{"alternatives": [2]}', ownCase=True)
    ask(private, "rule", path="m", rule='{"numeric_tolerance": 0.05}')
    assert "alice" not in str(project.files(".vibenb/rules")).lower()
    assert ask(private, "view")["summary"]["tally"] == "1 passed of 1"
    shared, own = project.cli("rules", "list", "-f", "json", code=0).json["rules"]
    assert (shared["case"], shared["effect"], own["effect"]) == (None, "allow ±5%", "accept 2")
    assert own["case"].startswith("alice-smith")
    assert own["id"] in project.cli("rules", code=0).out

    assert "There is no rule" in project.cli("rules", "remove", shared["id"], "nope", code=2).err
    project.cli("rules", "remove", shared["id"], own["id"][:6], code=0)
    assert "No rule" in project.cli("rules", code=0).out
    assert ask(opened(project), "view")["summary"]["tally"] == "1 failed of 1"
    project.cli("undo", code=0)
    assert [each["id"] for each in ask(opened(project), "groups")["rules"]] == [shared["id"], own["id"]]


def test_a_rule_stored_under_the_readable_id_holds_and_moves_when_it_is_added_to(project, private):
    name = ask(private, "case", case=0)["id"]
    old = ClickedRule(format=1, suite="s", case=name, path="n", rule={"alternatives": [2]})
    RecordFolder(Store.near(project.folder), ClickedRule, "s").write(old, old.key)
    session = opened(project)
    assert ask(session, "view")["summary"]["tally"] == "1 passed of 1"
    (listed,) = ask(session, "groups")["rules"]
    ask(session, "rule", path="n", rule='{"ignore_case": true}', ownCase=True)
    (content,) = project.files(".vibenb/rules").values()
    assert json.loads(content)["rule"] == {"alternatives": [2], "ignore_case": True}
    assert "alice" not in str(project.files(".vibenb/rules"))
    assert "1 failed" in ask(session, "remove_rule", rule=listed["id"])["message"]
    assert "no longer there" in session.answer({"ask": "remove_rule", "rule": listed["id"]})["error"]


def test_an_experiment_is_compared_with_the_latest_run_of_the_whole_suite(project):
    suite = Suite(
        "s", folder=project.folder, function=lambda ctx: ctx.vars["v"], cases=CASES, variables={"v": 1}
    )
    suite.run()
    suite.run(cases=["a"])
    session = opened(project, suite.run(variables={"v": 2}).id)
    ask(session, "compare_plain")
    assert ask(session, "compare")["agreement"] == "Of 3 cases, they disagree on 3."
