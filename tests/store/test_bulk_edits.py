"""Edits of many goldens at once: exact, undoable, safe when cut short, and small in memory."""

import errno
import itertools
import os
import signal
import subprocess
import sys
import tracemalloc
from pathlib import Path

import pytest

import vibenb
from vibenb import progress
from vibenb.actions.goldens.grouping import group_differences
from vibenb.actions.runs import stored_runs
from vibenb.errors import ConflictError, StoreError
from vibenb.review.session import Session
from vibenb.store import mover
from vibenb.store.root import Store

CASES = 210
GOLDENS = ".vibenb/goldens"


def run_of(project, answer, cases=CASES, **keys):
    listed = [{"id": f"c{n}", "input": n} for n in range(cases)]
    return vibenb.Suite(
        "s", folder=project.folder, function=lambda ctx: answer(ctx.input), cases=listed, **keys
    ).run()


def invoice(n, currency="$", tax=None):
    return {"number": n, "currency": currency} | ({"tax": tax} if tax and n % 2 else {})


@pytest.fixture(params=["one thread", "two threads"])
def threads(request, monkeypatch):
    if request.param == "two threads":
        monkeypatch.setattr(mover, "_VERY_MANY", CASES)


@pytest.fixture
def changed(project):
    run_of(project, invoice).bless()
    return run_of(project, lambda n: invoice(n, "US dollars", 0.2))


def test_accept_undo_and_redo_give_the_same_bytes_and_verdicts_as_a_fresh_look(project, threads, changed):
    before, stages = project.files(GOLDENS), []
    golden = project.folder / GOLDENS / "s/c0.json"
    os.link(golden, backup := project.folder / "backup.json")
    with progress.reported_to(lambda *stage: stages.append(stage)):
        changed.accept(changed.groups()[0])
    assert stages[0] == ("Preparing", 0, CASES) and ("Writing", CASES, CASES) in stages
    after = project.files(GOLDENS)
    assert project.golden("s", "c1") == invoice(1, "US dollars") and after.keys() == before.keys()
    assert changed.counts == vibenb.open_run(folder=project.folder).counts == {"passed": 105, "failed": 105}
    changed.undo()
    assert project.files(GOLDENS) == before and changed.counts == {"failed": CASES}
    project.cli("undo", "--redo", code=0)
    assert project.files(GOLDENS) == after

    run_of(project, lambda n: invoice(n, "£")).bless()
    assert project.golden("s", "c1") == invoice(1, "£")
    assert backup.read_bytes() == before[f"{GOLDENS}/s/c0.json"]


def test_nothing_is_written_when_a_golden_changes_while_the_edit_is_prepared(project, changed):
    golden = project.folder / GOLDENS / "s/c200.json"

    def edit_by_hand(doing, done, total):
        if (doing, done) == ("Preparing", total):
            golden.write_text(golden.read_text().replace("$", "¥"), "utf-8")

    with (
        progress.reported_to(edit_by_hand),
        pytest.raises(ConflictError, match=r"c200\.json changed on disk"),
    ):
        changed.accept(changed.groups()[0])
    assert {project.golden("s", f"c{n}")["currency"] for n in range(CASES)} == {"$", "¥"}
    assert changed.counts == {"failed": CASES}


@pytest.mark.skipif(sys.platform == "win32", reason="needs SIGKILL")
@pytest.mark.parametrize("decision", ["bless", "redo"])
def test_a_kill_in_the_middle_of_a_file_leaves_it_whole_and_the_step_undoable(project, changed, decision):
    before = project.files(GOLDENS)
    if decision == "redo":
        changed.bless()
        changed.undo()
    script = f"""
import itertools, os, signal, sys, vibenb
renames = itertools.count()
sys.addaudithook(lambda event, _: event == "os.rename" and next(renames) == 100 and os.kill(os.getpid(), 9))
vibenb.open_run().{decision}()
"""
    died = subprocess.run([sys.executable, "-c", script], cwd=project.folder, check=False)
    assert died.returncode == -signal.SIGKILL
    assert {project.golden("s", f"c{n}")["currency"] for n in range(CASES)} == {"$", "US dollars"}
    changed.undo()
    assert project.files(GOLDENS) == before
    changed.bless()
    assert vibenb.open_run(folder=project.folder).counts == {"passed": CASES}
    changed.undo()
    assert project.files(GOLDENS) == before


def at_rename(monkeypatch, fault):
    """Calls `fault` with the count of goldens put in place so far."""
    replace, done = os.replace, itertools.count()

    def replacing(draft, path):
        if "goldens" in Path(path).parts:
            fault(next(done))
        replace(draft, path)

    monkeypatch.setattr(os, "replace", replacing)


@pytest.mark.parametrize("fault", [KeyboardInterrupt(), OSError(errno.EIO, "Input/output error")])
def test_an_edit_or_its_undo_or_redo_that_is_cut_short_changes_nothing(project, changed, monkeypatch, fault):
    def fail_half_way(done):
        if done in (100, 101)[: 1 + isinstance(fault, OSError)]:
            raise fault

    for action in (changed.bless, changed.undo, changed.redo, changed.undo):
        before, counts = project.files(GOLDENS), changed.counts
        with monkeypatch.context() as patch, pytest.raises((KeyboardInterrupt, StoreError)):
            at_rename(patch, fail_half_way)
            action()
        assert project.files(GOLDENS) == before and changed.counts == counts
        action()
    assert changed.counts == {"failed": CASES}


@pytest.mark.parametrize("name", ["c100.json", "c101.json"])
def test_a_fault_on_either_thread_changes_nothing(project, threads, changed, monkeypatch, name):
    def replacing(draft, path, replace=os.replace):
        if Path(path).name == name:
            raise OSError(errno.EIO, "Input/output error")
        replace(draft, path)

    before = project.files(GOLDENS)
    monkeypatch.setattr(os, "replace", replacing)
    with pytest.raises(StoreError, match=name):
        changed.bless()
    assert project.files(GOLDENS) == before


def test_an_edit_by_hand_while_the_files_are_written_is_kept(project, changed, monkeypatch):
    for action in (changed.bless, changed.undo):
        before, late = project.files(GOLDENS), project.folder / GOLDENS / "s" / f"c{CASES - 1}.json"
        text = late.read_text()
        edited = text.replace('"number"', '"by hand"')
        with monkeypatch.context() as patch, pytest.raises(ConflictError, match="nothing was written"):
            at_rename(patch, lambda done: done == 5 and late.write_text(edited))  # noqa: B023
            action()
        assert late.read_text() == edited
        late.write_text(text)
        assert project.files(GOLDENS) == before
        changed = vibenb.open_run(folder=project.folder)
        getattr(changed, action.__name__)()


def test_a_second_interrupt_says_that_the_edit_is_part_done(project, changed, monkeypatch):
    def interrupt(done):
        if done in (100, 150):
            raise KeyboardInterrupt

    before = project.files(GOLDENS)
    with monkeypatch.context() as patch, pytest.raises(StoreError, match=r"part done.*nbvibe undo"):
        at_rename(patch, interrupt)
        changed.bless()
    changed.undo()
    assert project.files(GOLDENS) == before


def test_a_nearly_full_disk_costs_only_the_spare_files(project, changed, monkeypatch):
    def room_for_50(_):
        if len(list(project.folder.glob(".vibenb/undo/spare/*"))) > 50:
            raise OSError(errno.ENOSPC, "No space left on device")

    at_rename(monkeypatch, room_for_50)
    changed.bless()
    assert vibenb.open_run(folder=project.folder).counts == {"passed": CASES}


def test_an_edit_that_cannot_be_taken_back_says_that_it_is_part_done(project, changed, monkeypatch):
    def lost_at_100(done):
        if done >= 100:
            raise OSError(errno.EROFS, "Read-only file system")

    before = project.files(GOLDENS)
    with monkeypatch.context() as patch, pytest.raises(StoreError, match=r"part done.*nbvibe undo"):
        at_rename(patch, lost_at_100)
        changed.bless()
    assert changed.counts == {"passed": 100, "failed": 110}
    changed.undo()
    assert project.files(GOLDENS) == before


def test_blessing_and_undoing_hold_a_few_outputs_at_a_time(project):
    for version in "ab":
        run = run_of(project, lambda n, version=version: {"v": version, "text": "x" * 100_000}, cases=300)
        tracemalloc.start()
        try:
            assert len(run.bless().written) == 300
            if version == "b":
                run.undo()
            assert tracemalloc.get_traced_memory()[1] < 15_000_000
        finally:
            tracemalloc.stop()
    assert project.golden("s", "c299")["v"] == "a"


PAIRS = [
    ({"a": 1, "b": None}, {"a": True, "c": None}),
    ({"a": 1.0, "big": 10**30}, {"a": 2.0, "big": 10**30 + 1}),
    ({"rows": [{"id": 1, "n": 1}, {"id": 2, "n": 2}]}, {"rows": [{"id": 2, "n": 3}, {"id": 1, "n": 1}]}),
    ({"tags": ["a", "b"]}, {"tags": ["c", "a", "b", "d"]}),
    ({"a.b": "line\nbreak\u2028", "": 1}, {"a.b": "line\r\nbreak", "": 2}),
    (
        {"text": "We are sorry. " * 20 + "It takes 5 days."},
        {"text": "We are sorry. " * 20 + "It takes 9 days."},
    ),
    ({"many": list(range(40))}, {"many": list(range(100, 140))}),
    ({"a": 1}, '{"a": 1}'),
    ('{"a": 1}', '{"a": 2}'),
    ("yes", "no"),
    ({"a": 1}, {"a": 1}),
]


def test_groups_from_verdicts_are_those_of_fresh_diffs_and_accepting_all_passes(project):
    run_of(project, lambda n: PAIRS[n][0], len(PAIRS)).bless()
    run_of(project, lambda n: PAIRS[n][1], len(PAIRS))
    suite = stored_runs.latest([Store.near(project.folder)]).suites[0]
    run = vibenb.open_run(folder=project.folder)
    assert run.groups() == group_differences(suite, accuracy=True).groups()
    run.accept(*run.groups())
    assert run.passed and vibenb.open_run(folder=project.folder).passed


def answer(n, new):
    """Each bit of `n` changes one field."""
    old = {"a": "x", "b": {"c": 1, "d": None}, "e": [{"n": 1}, {"n": 2}], "f": 10.0, "g": {}}
    changes = {"a": "X y", "b": {"c": True, "d": 0}, "e": [{"n": 2}, {"n": 3}], "f": 10.5, "g": 1, "h": [1]}
    return old | {name: changes[name] for bit, name in enumerate(changes) if new and n >> bit & 1}


@pytest.mark.parametrize(
    "keys",
    [
        {},
        {"min": 0.7},
        {"rules": {"b.d": {"ignore": True}, "f": {"absolute_tolerance": 1}}, "ignore_order": True},
        {"type": "exact_match", "fields": ["a", "b", "h"]},
    ],
)
def test_after_each_accepted_group_the_outcomes_are_those_of_a_fresh_diff(project, keys):
    expect = [{"type": "contains", "value": "a"}, {"type": "golden"} | keys]
    run_of(project, lambda n: answer(n, False), 64, expect=expect).bless()
    run = run_of(project, lambda n: answer(n, True), 64, expect=expect)
    for _ in range(12):
        run.accept(*run.groups()[:1])
        kept, fresh = run._result.suites[0], stored_runs.latest([Store.near(project.folder)]).suites[0]
        assert [each.current for each in kept.samples()] == [each.current for each in fresh.samples()]
    assert run.passed and not run.groups()


def test_a_secret_in_a_golden_does_not_reach_the_run_file(project, monkeypatch):
    secret = "hunter2-0123456789abcdef"
    run_of(project, lambda n: {"key": secret}, 1).bless()
    monkeypatch.setenv("SHOP_API_KEY", secret)
    run = run_of(project, lambda n: {"key": "other"}, 1)
    assert run.counts == {"failed": 1}
    assert secret not in (project.folder / f".vibenb/runs/{run.id}.vibenb-run").read_text()


def test_the_accuracy_of_many_cases_follows_their_groups(project, changed):
    session = Session(stored_runs.latest([Store.near(project.folder)]))
    first = session.answer({"ask": "groups"})["result"]
    assert [group["cases"] for group in first["groups"]] == [CASES, 105] and not first["accuracy"]["fields"]
    fields = session.answer({"ask": "accuracy"})["result"]["fields"]
    assert [(each["pattern"], each["matched"], each["present"]) for each in fields] == [
        ("currency", 0, CASES),
        ("tax", 0, 105),
        ("number", CASES, CASES),
    ]
