"""A large suite is reviewed in slices. After each decision it must read as a new review of the whole would."""

import pytest

from vibenb import Suite
from vibenb.actions.runs import stored_runs
from vibenb.review import slices
from vibenb.review.session import Session
from vibenb.review.views import summary
from vibenb.store.root import Store

LABELS = ["billing", "refund", "other"]
QUERIES = [{}, {"status": "failed"}, {"tag": "t1", "sort": "id"}]


def review(folder, gate, wrong):
    """Of 60 cases, approved when all were right."""
    mistaken = set()

    async def classify(ctx):
        if ctx.case_id in mistaken and ctx.case_id == "c41":
            raise RuntimeError("down")
        return "refund" if ctx.case_id in mistaken else ctx.input

    cases = [
        {"id": f"c{n}", "input": LABELS[n % 3], "expected": LABELS[n % 3], "tags": [f"t{n % 2}"]}
        | {3: {"xfail": "known"}, 57: {"must_pass": True}}.get(n, {})
        for n in range(60)
    ]
    suite = Suite("s", folder=folder, function=classify, cases=cases, gate=gate)
    suite.approve()
    mistaken.update(f"c{n}" for n in wrong)
    suite.run()
    return lambda: Session(stored_runs.latest([Store.near(folder)]))


def ask(session, name, **fields):
    return session.answer({"ask": name, **fields})["result"]


def all_of(session):
    views = [ask(session, "view", query=query) | {"state": ""} for query in QUERIES]
    return views, ask(session, "metrics"), session.viewer.runs[0].exit_code


@pytest.mark.parametrize("gate", [None, {"macro_f1": 0.85, "recall": {"billing": 0.8}, "tags": {"t1": 0.5}}])
def test_each_decision_shows_as_in_a_review_of_the_whole(project, monkeypatch, gate):
    reopen = review(project.folder, gate, wrong=[0, 3, 6, 9, 12, 20, 27, 41, 45, 57])
    session, tallies = reopen(), set()

    def compare():
        with monkeypatch.context() as patch:
            patch.setattr(slices, "SIZE", 7)
            shown = all_of(session)
        assert shown == all_of(reopen())
        tallies.add(shown[0][0]["summary"]["tally"])
        return shown[0][0]

    compare()
    for place in (57, 0, 45, 6, 9, 12, 27):
        ask(session, "bless", case=place, repeat=0, stamp="", confirmed=True)
        view = compare()
    ask(session, "undo", step=view["undo"]["step"])
    compare()
    ask(session, "approve", confirmed=True)
    compare()
    assert len(tallies) >= 8


def test_a_bless_has_only_its_own_slice_gone_through_again(project, monkeypatch):
    session, seen = review(project.folder, {"pass_rate": 0.9}, wrong=[45])(), []
    monkeypatch.setattr(slices, "SIZE", 10)
    ask(session, "view")
    monkeypatch.setattr(summary, "status_of", lambda case: seen.append(case.id) or case.status)
    ask(session, "bless", case=45, repeat=0, stamp="", confirmed=True)
    assert ask(session, "view")["summary"]["status"] == "passed"
    assert seen == [f"c{n}" for n in range(40, 50)]
