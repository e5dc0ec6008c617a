"""`nbvibe bless --all` reads its run a slice at a time, and decides just as `Run.bless()` does on the whole."""

import contextlib
import gc
import json
import shutil
import tracemalloc

import pytest

import vibenb
from vibenb.actions.goldens import bless, undo
from vibenb.actions.runs import review_queue, slices, stored_runs
from vibenb.errors import ConflictError, StoreError, UsageError
from vibenb.reports import blocks
from vibenb.reports.formats import Report
from vibenb.reports.goldens import edits
from vibenb.store import journal, runs
from vibenb.store.root import Store

GOLDENS = ".vibenb/goldens"


@pytest.fixture(autouse=True)
def _small_slices(monkeypatch):
    monkeypatch.setattr(slices, "_SLICE", 20_000)


def run_of(project, answer, cases=40, **keys):
    listed = [{"id": f"c{n}", "input": n} | ({"expected": "x"} if n % 9 == 8 else {}) for n in range(cases)]
    return vibenb.Suite("s", folder=project.folder, function=answer, cases=listed, **keys).run()


def uneven(ctx):
    """By the case's number: no answer, no majority, a majority, no change, or a change."""
    kind = ctx.input % 5
    if kind == 0:
        raise ValueError("no answer")
    return {"n": ctx.input, "v": [ctx.repeat, ctx.repeat == 1, "old", "new"][kind - 1]}


def sliced(folder):
    return stored_runs.read_named_or_latest([Store.near(folder)], None, reader=slices.read_sliced)


def bless_sliced(folder, **options):
    run = sliced(folder)
    return bless.bless_sliced(run, run.suites, **options)


def said(edited):
    text = blocks.plain(edits.compose(edited, "Blessed")).partition("Take it back")[0]
    return text, json.loads("".join(Report([], lambda: edits.as_json(edited)).render("json")))


@pytest.mark.parametrize("only_new", [False, True])
def test_slices_give_the_goldens_and_the_report_of_the_whole_run(project, tmp_path, only_new):
    run_of(project, lambda ctx: {"n": ctx.input, "v": "old"}, 25).bless()
    run_of(project, uneven, runs=3)
    whole = stored_runs.latest([Store.near(shutil.copytree(project.folder, twin := tmp_path / "twin"))])
    assert len(sliced(project.folder).suites[0].firsts) == 10
    before = project.files(GOLDENS)

    ours = bless_sliced(project.folder, only_new=only_new)
    assert said(ours) == said(bless.bless_all(whole, stored_runs.find_cases(whole), only_new=only_new))
    assert {each.skipped for each in ours.entries()} == {
        "",
        "was not judged",
        "has no majority answer",
        *["has an `expected` value"] * (not only_new),
    }
    assert project.files(GOLDENS) == type(project)(twin).files(GOLDENS) != before
    assert not bless_sliced(project.folder, only_new=only_new).total
    assert not any(each.out_of_date for each in bless_sliced(project.folder).entries())
    for _ in range(1 + only_new):
        project.cli("undo", code=0)
    assert project.files(GOLDENS) == before


def test_the_review_queue_takes_the_verdicts_that_were_noted_slice_by_slice(project, monkeypatch):
    monkeypatch.setattr(review_queue, "_MANY", 10)
    run_of(project, uneven, runs=3)
    store = Store.near(project.folder)

    def queue():
        return review_queue.waiting(store, "s", review_queue.StoredRuns(store, []).latest_answers("s"), [])

    bless_sliced(project.folder)
    index = store.folder / "cache/verdicts-2/s.json"
    assert index.exists()
    noted = queue()
    index.unlink()
    assert noted == queue() and {each.status for each in noted[0]} == {"failed", "unreviewed"}


def test_a_fault_in_a_late_slice_writes_nothing(project, monkeypatch):
    run_of(project, lambda ctx: "old").bless()
    run = run_of(project, lambda ctx: "new")
    before, first, commit = project.files(GOLDENS), project.folder / GOLDENS / "s/c39.json", journal.commit
    with monkeypatch.context() as patch, pytest.raises(ConflictError):
        patch.setattr(journal, "commit", lambda *given: first.write_text("{}") and commit(*given))
        bless_sliced(project.folder)
    first.write_bytes(before[f"{GOLDENS}/s/c39.json"])

    path = runs.path_of(Store.near(project.folder), run.id)
    lines = path.read_bytes().splitlines(keepends=True)
    for lost in (b'"id":"c39"', b'{"line":"suite"', b'{"line":"sample","part":0,"case":39,'):
        path.write_bytes(b"".join(line for line in lines if lost not in line))
        with pytest.raises(StoreError, match="lost some of its lines"):
            bless_sliced(project.folder)
    assert project.files(GOLDENS) == before


def test_two_variants_that_answer_one_case_are_refused(project):
    project.write("job.py", "def answer(ctx):\n    return ctx.vars['tone']\n")
    cases = [{"id": f"c{n}"} for n in range(30)]
    suite = {"id": "s", "function": "job.py:answer", "cases": cases, "variables": {"tone": "a"}}
    project.write("vibenb.yaml", json.dumps({"tests": [suite]}))
    project.cli("compare", "--variant", "a", "--variant", "b:tone=b", code=1)
    stores = [Store.near(project.folder)]
    run = stored_runs.read(stores, max(stored_runs.run_ids(stores)), slices.read_sliced)
    with pytest.raises(UsageError, match="Choose one variant"):
        bless.bless_sliced(run, run.suites)
    assert not project.files(GOLDENS)
    assert bless.bless_sliced(run, run.suites[-1:]).total == 30 and project.golden("s", "c29") == "b"


@contextlib.contextmanager
def peak(peaks):
    gc.collect()
    tracemalloc.start()
    try:
        yield
        peaks.append(tracemalloc.get_traced_memory()[1])
    finally:
        tracemalloc.stop()


def test_memory_does_not_grow_with_the_number_of_cases(project, monkeypatch):
    monkeypatch.setattr(slices, "_SLICE", 100_000)
    monkeypatch.setattr("vibenb.actions.goldens.spool._IN_MEMORY", 1)
    monkeypatch.setattr(review_queue, "_MANY", 10**6)  # Its file is written a thousand cases at a time.
    peaks = []
    for cases in (100, 500):
        run_of(project, lambda ctx, cases=cases: {"of": cases}, cases)
        with peak(peaks):
            assert bless_sliced(project.folder).total > cases * 0.8
            undo.undo([Store.near(project.folder)])
    assert peaks[1] - peaks[0] < 400 * 400  # A whole run takes 2,500 bytes a case.
