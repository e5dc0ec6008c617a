"""A session as the Lab panel and a page use it: no kernel, no job, and requests that may be wrong."""

import pytest

from vibenb import Suite
from vibenb.actions.runs import stored_runs
from vibenb.engine import reopen
from vibenb.review.session import Session
from vibenb.store import tree
from vibenb.store.root import Store


@pytest.fixture
def reviewed(project):
    """Runs a suite whose cases give these outputs in turn, and opens the stored run."""

    def run(outputs, *, bless=False, read_only=False, **keys):
        turns = {case: iter(values) for case, values in outputs.items()}
        suite = Suite(
            "s",
            folder=project.folder,
            function=lambda ctx: next(turns[ctx.case_id]),
            cases=[{"id": case} for case in outputs],
            runs=len(next(iter(outputs.values()))),
            concurrency=1,
            **keys,
        )
        made = suite.run()
        if bless:
            made.bless()
        return Session(stored_runs.latest([Store.near(project.folder)]), read_only=read_only)

    return run


def ask(session, name, **fields):
    reply = session.answer({"ask": name, **fields})
    assert "result" in reply, reply
    return reply["result"]


def shown(session, index=0, **fields):
    case = ask(session, "case", case=index, **fields)
    return {"case": index, "repeat": case["sample"]["repeat"], "stamp": case["stamp"]}


def ids(session, keep=False, **query):
    return [row["id"] for row in ask(session, "view", query=query, keep=keep)["page"]["rows"]]


def test_a_read_only_session_offers_and_writes_nothing(reviewed, project):
    session = reviewed({"a": [1]}, read_only=True)
    before, view = project.files(), ask(session, "view")
    assert (view["editable"], view["commands"]) == (False, [])
    for request in ({"ask": "bless", **shown(session)}, {"ask": "bless_all"}, {"ask": "approve"}):
        assert "read-only" in session.answer(request)["error"]
    assert project.files() == before


def test_bad_requests_get_a_message_and_change_nothing(reviewed, project):
    reviewed({"a": [{"n": 1}]}, bless=True)
    session = reviewed({"a": [{"n": 2}]})
    on, before = shown(session), project.files()
    difference = ask(session, "case", case=0)["sample"]["diff"]["rows"][0]["difference"]
    for request in (
        None,
        {"ask": "nothing"},
        {"ask": "view", "part": 4},
        {"ask": "view", "query": {"sort": "up"}},
        {"ask": "case", "case": -1},
        {"ask": "case", "case": 9},
        {"ask": "case", "case": 0, "repeat": 3},
        {"ask": "beside", "id": "b"},
        {"ask": "bless", "case": 0, "repeat": 0},
        {"ask": "bless", **on, "stamp": "other"},
        {"ask": "bless", **on, "run": "another"},
        {"ask": "merge", **on, "difference": "gone"},
        {"ask": "merge", **on, "difference": difference, "edit": {"text": "{", "json": True}},
        {"ask": "editing", **on, "row": "gone"},
        {"ask": "set_value", **on, "steps": ["n", 3], "edit": {"text": "1", "json": True}},
        {"ask": "redo", "step": "1999"},
        {"ask": "open_newer"},
        {"ask": "rule", "path": "n", "rule": "["},
        {"ask": "rule", "path": "n", "rule": '{"ignroe": true}'},
        {"ask": "label", **on, "check": 7, "agrees": True},
        {"ask": "promote", **on, "check": 7},
        {"ask": "accept_group", "group": "gone"},
        {"ask": "undo", "step": "1999"},
        {"ask": "again"},
    ):
        assert session.answer(request).keys() == {"error"}, request
    assert project.files() == before


def test_rows_keep_their_places_until_they_are_listed_anew(reviewed):
    reviewed({"a": [1], "b": [1], "c": [1]}, bless=True)
    session = reviewed({"a": [1], "b": [2], "c": [2]})
    assert ids(session) == ["b", "c", "a"]
    assert ids(session, status="failed") == ["b", "c"]
    ask(session, "bless", **shown(session, 1))
    assert ids(session, keep=True, status="failed") == ["b", "c"]
    assert ids(session) == ["c", "a", "b"]


def test_equal_samples_fold_and_the_failing_come_first(reviewed):
    reviewed({"a": ['{"n": 1}']}, bless=True)
    session = reviewed({"a": ['{"n": 1}', '{ "n":1 }', '{"n": 2}', '{"n": 1}']})
    case = ask(session, "case", case=0)
    assert [(each["label"], each["status"]) for each in case["answers"]] == [
        ("Sample 3", "failed"),
        ("3 of 4 alike", "passed"),
    ]
    assert case["sample"]["repeat"] == 2


def test_a_groups_tolerance_covers_all_of_its_cases(reviewed):
    reviewed({"a": [{"n": 100}], "b": [{"n": 100}]}, bless=True)
    session = reviewed({"a": [{"n": 101}], "b": [{"n": 108}]})
    group = ask(session, "groups")["groups"][0]["id"]
    ask(session, "rule", **ask(session, "group_rules", group=group)["offers"][0])
    assert ask(session, "view")["summary"]["tally"] == "2 passed of 2"


def test_large_integers_survive_an_edit_and_an_alternative(reviewed, project):
    reviewed({"a": [{"n": 1, "m": 1}]}, bless=True)
    session = reviewed({"a": [{"n": 2**70 + 1, "m": 2**70 + 3}]})
    n, m = ask(session, "case", case=0)["sample"]["diff"]["rows"]
    start = ask(session, "editing", **shown(session), row=n["id"])
    ask(session, "set_value", **shown(session), steps=start["steps"], edit=start["output"])
    offers = ask(session, "settling", **shown(session), difference=m["difference"])["offers"]
    ask(session, "rule", **shown(session), **next(each for each in offers if each["ownCase"]))
    assert project.golden("s", "a") == {"n": 2**70 + 1, "m": 1}
    assert ask(session, "view")["summary"]["tally"] == "1 passed of 1"


def test_a_bulk_bless_names_what_it_skipped(reviewed):
    session = reviewed({"a": [1, 1], "split": [1, 2]})
    assert ask(session, "view")["page"]["blessable"] == 1
    message = ask(session, "bless_all")["message"]
    assert ask(session, "view")["page"]["blessable"] == 0
    assert message == "Blessed 1 case. Skipped, as it has no majority answer: split."


def test_a_bulk_bless_counts_only_what_it_would_write(reviewed):
    reviewed({"flaky": ["1"], "laid-out": ["1"], "split": ["1"]}, bless=True)
    session = reviewed({"flaky": "112", "laid-out": ["[2]", "[ 2]", "[2 ]"], "split": "234"})
    query = {"status": "failed"}
    assert ask(session, "view", query=query)["page"]["blessable"] == 1
    assert ask(session, "bless_all", query=query)["message"].startswith("Blessed 1 case.")


def test_a_look_catches_up_with_what_others_did(reviewed, project):
    session, other = reviewed({"a": [1]}), reviewed({"a": [1]})
    before = ask(session, "view")
    assert ask(session, "view", look=True)["state"] == before["state"]
    ask(other, "bless_all")
    after = ask(session, "view", look=True)
    assert (after["summary"]["tally"], after["state"] != before["state"]) == ("1 passed of 1", True)


def test_a_run_in_a_variable_is_displayed_against_todays_goldens(project, capsys):
    suite = Suite("s", folder=project.folder, function=lambda ctx: 1, cases=[{"id": "a"}])
    kept = suite.run()
    suite.run().bless()
    kept._ipython_display_()
    assert "1 passed of 1" in capsys.readouterr().out


def test_a_comparison_names_an_experiment_and_owns_up_to_a_difference_out_of_sight(project):
    suite = Suite(
        "s",
        folder=project.folder,
        function=lambda ctx: "a " * 6000 + ctx.vars.get("end", ""),
        cases=[{"id": "a"}],
    )
    runs = suite.run(), suite.run(variables={"end": "z"})
    side = ask(Session(*(run._result for run in runs)), "beside", id="a")["sides"][1]
    assert (side["name"], side["answers"][0]["summary"].strip()) == (
        "end=z",
        "It differs past the part that is shown.",
    )


def test_a_drop_and_a_stale_baseline_are_said(reviewed):
    checks = {"expect": [{"type": "contains", "value": "y"}], "threshold": 0.5}
    ask(reviewed({"a": "yyyy"}, **checks), "approve")
    dropped = reviewed({"a": "yynn"}, **checks)
    assert "1 worse than the baseline" in ask(dropped, "view")["summary"]["facts"]
    assert "down from 4 of 4" in ask(dropped, "case", case=0)["checks"][0]["baseline"]
    edited = reviewed({"a": "nnnn"}, expect=[{"type": "contains", "value": "n"}])
    assert "Stale baseline" in ask(edited, "view")["summary"]["notices"][0]["text"]


def test_an_edited_case_shows_its_old_golden(project):
    def run(text):
        return Suite(
            "s", folder=project.folder, function=lambda ctx: ctx.input, cases=[{"id": "a", "input": text}]
        )

    run("old").run().bless()
    run("new").run()
    case = ask(Session(stored_runs.latest([Store.near(project.folder)])), "case", case=0)
    assert (case["status"], case["sample"]["diff"]["against"]) == ("unreviewed", "Old golden")
    assert "edited after" in case["notices"][0]["text"]


def test_one_undo_takes_back_an_approval_in_two_stores(project):
    project.write("f.py", "def f(ctx): return 'a'")
    for name in "xy":
        (project.folder / name / ".vibenb").mkdir(parents=True)
        suite = (
            f"{{id: {name}, function: ../f.py:f, cases: [{{id: a}}], expect: [{{type: contains, value: a}}]}}"
        )
        project.write(f"{name}/vibenb.yaml", f"tests: [{suite}]")
    project.cli("run", "x", "y", code=0)
    session = Session(stored_runs.latest([Store.near(project.folder / name) for name in "xy"]))
    ask(session, "approve")
    assert len(list(project.folder.glob("*/.vibenb/baselines/*/*.json"))) == 2
    ask(session, "undo", step=ask(session, "view")["undo"]["step"])
    assert not list(project.folder.glob("*/.vibenb/baselines/*/*.json"))


def test_groups_and_accuracy_follow_each_edit_as_if_worked_out_afresh(reviewed, project):
    reviewed({case: [{"n": 1, "unit": "kg"}] for case in "abc"}, bless=True)
    session = reviewed({case: [{"n": ord(case), "unit": "g"}] for case in "abcd"})
    seen = [ask(session, "groups")]
    for action in (
        {"ask": "bless", **shown(session, 0)},
        {"ask": "bless", **shown(session, 3)},
        {"ask": "rule", "path": "unit", "rule": '{"ignore": true}'},
    ):
        session.answer(action)
        seen.append(ask(session, "groups"))
        assert (
            seen[-1] == ask(Session(stored_runs.latest([Store.near(project.folder)])), "groups") != seen[-2]
        )
    for earlier in reversed(seen[:-1]):
        ask(session, "undo", step=ask(session, "view")["undo"]["step"])
        assert ask(session, "groups") == earlier


def test_undo_brings_back_the_verdicts_of_a_golden_and_of_a_rule(reviewed):
    reviewed({"a": [{"n": 1}], "B b": [{"n": 1}]}, bless=True)
    session = reviewed({"a": [{"n": 2}], "B b": [{"n": 2}]})
    actions = {
        "1 passed, 1 failed of 2": {"ask": "bless", **shown(session, 1)},
        "2 passed of 2": {"ask": "rule", "path": "n", "rule": '{"absolute_tolerance": 1}'},
    }
    for tally, action in actions.items():
        session.answer(action)
        view = ask(session, "view")
        assert view["summary"]["tally"] == tally
        ask(session, "undo", step=view["undo"]["step"])
        assert ask(session, "view")["summary"]["tally"] == "2 failed of 2"


def rows(session, **fields):
    return {row["path"]: row for row in ask(session, "case", case=0, **fields)["sample"]["diff"]["rows"]}


def listed(session):
    return {row["id"]: row for row in ask(session, "view")["page"]["rows"]}


def test_an_edit_starts_from_the_golden_and_lands_on_the_item_that_was_shown(reviewed, project):
    a, b = {"id": "A", "n": 1, "note": "x\r\ny"}, {"id": "B", "n": 2, "note": "z"}
    reviewed({"a": [{"lines": [a, b]}]}, bless=True)
    session = reviewed({"a": [{"lines": [{"id": "C"}, a | {"n": 5}, b], "more": "text"}]})
    starts = {
        path: ask(session, "editing", **shown(session), row=row["id"]) for path, row in rows(session).items()
    }
    assert starts["lines[id=A].n"] == {
        "golden": {"text": "1", "json": True},
        "output": {"text": "5", "json": True},
        "steps": ["lines", 0, "n"],
    }
    assert starts["more"] == {"golden": None, "output": {"text": "text", "json": False}, "steps": None}
    assert starts["lines[id=A].note"]["golden"] == {"text": r'"x\r\ny"', "json": True}
    edit = {"text": "[]", "json": True}
    ask(session, "set_value", **shown(session), steps=starts["lines[id=B]"]["steps"], edit=edit)
    assert project.golden("s", "a") == {"lines": [a, []]}


def test_keep_outlasts_the_review_and_holds_blesses_back(reviewed, project):
    reviewed({case: [{"n": 1, "m": 1}] for case in "ab"}, bless=True)
    session = reviewed({case: [{"n": 2, "m": 2}] for case in "ab"})
    ask(session, "keep", **shown(session), difference=rows(session)["n"]["difference"])

    session = Session(stored_runs.latest([Store.near(project.folder)]))
    assert [row["marks"] for row in listed(session).values()] == [["1 kept"], []]
    assert "kept at n" in ask(session, "bless", **shown(session))["question"]
    failed = {"status": "failed"}
    assert ask(session, "view", query=failed)["page"]["blessable"] == 1
    assert "kept" in ask(session, "bless_all", query=failed)["message"]
    ask(session, "merge", **shown(session))
    assert [project.golden("s", case) for case in "ab"] == [{"n": 1, "m": 2}, {"n": 2, "m": 2}]
    ask(session, "bless", **shown(session), confirmed=True)
    assert (project.golden("s", "a"), listed(session)["a"]["marks"]) == ({"n": 2, "m": 2}, [])


def test_an_answer_from_before_its_golden_says_what_it_would_undo(reviewed, project):
    reviewed({"a": [{"n": 1}]}, bless=True)
    session = reviewed({"a": [{"n": 2}]})
    newer = reviewed({"a": [{"n": 3}]}, bless=True)
    view = ask(session, "view", look=True)
    assert (view["summary"]["tally"], view["page"]["blessable"]) == ("1 out of date of 1", 0)
    assert listed(session)["a"]["word"] == "out of date, run again"
    assert "n: 3 -> 2" in ask(session, "bless", **shown(session))["question"]
    difference = rows(session)["n"]["difference"]
    assert "n: 3 -> 2" in ask(session, "merge", **shown(session), difference=difference)["question"]
    assert project.golden("s", "a") == {"n": 3}

    assert view["newer"]
    ask(session, "open_newer")
    view = ask(session, "view")
    assert (view["id"], view["newer"]) == (ask(newer, "view")["id"], None)
    assert view["summary"]["tally"] == "1 passed of 1"


def test_no_write_goes_ahead_on_a_view_that_another_process_has_outdated(reviewed, project):
    session = reviewed({"a": [1], "b": [1]})
    seen = ask(session, "view")["state"]
    project.cli("bless", "a", code=0)
    view, before = ask(session, "view", look=True), project.files()
    for request in ({"ask": "bless_all"}, {"ask": "approve"}, {"ask": "undo", **view["undo"]}):
        assert "changed elsewhere" in session.answer(request | {"state": seen})["error"]
    assert project.files() == before
    assert ask(session, "bless_all", state=view["state"])["message"] == "Blessed 1 case."


def test_every_way_to_override_an_expected_value_asks_first(project):
    cases = [{"id": "a", "expected": {"n": 1}}]
    Suite("s", folder=project.folder, function=lambda ctx: {"n": 2}, cases=cases).run()
    session = Session(stored_runs.latest([Store.near(project.folder)]))
    for name, fields in {
        "bless": {},
        "merge": {"difference": rows(session)["n"]["difference"]},
        "set_value": {"steps": ["n"], "edit": {"text": "3", "json": True}},
    }.items():
        assert "`expected`" in ask(session, name, **shown(session), **fields)["question"]
    assert not project.files(".vibenb/goldens")
    ask(session, "bless", **shown(session), confirmed=True)
    assert project.golden("s", "a") == {"n": 2}


def test_a_golden_that_only_a_custom_check_reads_can_be_blessed(reviewed, project):
    def no_smaller(output, golden):
        return output >= golden

    expect = [{"type": "custom", "evaluator": no_smaller}]
    session = reviewed({"a": [2], "b": [2]}, expect=expect)
    assert ask(session, "view")["page"]["blessable"] == 2
    assert ask(session, "case", case=0)["sample"]["blessable"]
    ask(session, "bless", **shown(session))
    ask(session, "bless_all")
    assert [project.golden("s", case) for case in "ab"] == [2, 2]


def test_an_answer_that_held_a_secret_offers_no_way_into_a_golden(reviewed, project, monkeypatch):
    reviewed({"a": ["no key"]}, bless=True)
    monkeypatch.setenv("OPENAI_API_KEY", key := "sk-made-up-0123456789abcdefghij")
    session = reviewed({"a": [f"the key is {key}"]})
    case = ask(session, "case", case=0)
    assert (case["sample"]["blessable"], case["sample"]["usable"]) == (False, False)
    assert "OPENAI_API_KEY" in case["notices"][0]["text"]
    assert "error" in session.answer({"ask": "bless", **shown(session), "confirmed": True})
    assert project.golden("s", "a") == "no key"


def test_a_look_notices_a_case_that_was_edited_in_the_suites_file(project):
    project.write("echo.py", "def answer(ctx):\n    return ctx.input\n")
    suite = "tests: [{id: s, function: 'echo:answer', cases: [{id: a, input: %s}]}]"
    project.write("vibenb.yaml", suite % "before")
    project.cli("run", code=1)
    session = Session(stored_runs.latest([Store.near(project.folder)]))
    assert ask(session, "view", look=True)["summary"]["tally"] == "1 unreviewed of 1"
    project.write("vibenb.yaml", suite % "after")
    assert ask(session, "view", look=True)["summary"]["tally"] == "1 out of date of 1"


def test_an_action_looks_at_its_own_files_and_misses_no_other_change(reviewed, project, monkeypatch):
    session, looks, refreshes = reviewed({"a": [1], "b": [2]}), [], []
    marks, refresh = tree.reference_marks, reopen.refresh
    monkeypatch.setattr(tree, "reference_marks", lambda stores: looks.append(1) or marks(stores))
    monkeypatch.setattr(reopen, "refresh", lambda run: refreshes.append(1) or refresh(run))

    ask(session, "bless", **shown(session))
    ask(session, "undo", **ask(session, "view")["undo"])
    ask(session, "redo", **ask(session, "view")["redo"])
    assert not looks
    assert ask(session, "view", look=True)["summary"]["tally"] == "1 passed, 1 unreviewed of 2"
    assert (len(looks), len(refreshes)) == (1, 0)

    (golden,) = (project.folder / ".vibenb" / "goldens").rglob("*.json")
    golden.unlink()
    ask(session, "bless", **shown(session, 1))
    assert ask(session, "view", look=True)["summary"]["tally"] == "1 passed, 1 unreviewed of 2"
    assert (len(looks), len(refreshes)) == (2, 1)
