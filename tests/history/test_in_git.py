"""What a run adds to git: little, nothing without new evidence, and nothing that a merge or a revert can falsify."""

import asyncio
import json
import shutil

import pytest

import vibenb
from vibenb.actions.history.log import read_log
from vibenb.actions.project.project import Project
from vibenb.actions.run.job import Job
from vibenb.actions.run.options import Options
from vibenb.store import history
from vibenb.store.root import Store

JOB = """
import os
async def answer(ctx):
    return "no" if ctx.input.split()[-1] in os.environ["FAILING"].split() else "ok"
"""


class Repository:
    """Its runs are the CLI's, made in this process. A small room makes 150 cases a large suite."""

    def __init__(self, project, monkeypatch):
        self.project, self.monkeypatch, self.git = project, monkeypatch, project.git
        monkeypatch.setattr(history, "_ROOM", 600)
        project.write("job.py", JOB)
        suite = {"id": "job", "function": "job.py:answer", "cases_file": "cases.csv"}
        project.write(
            "vibenb.yaml", json.dumps({"tests": [suite | {"expect": [{"type": "contains", "value": "ok"}]}]})
        )
        self.cases(range(150))
        self.git("init", "-b", "main")
        self.commit()

    def cases(self, numbers):
        self.project.write("cases.csv", "input\n" + "".join(f"Ticket {n}\n" for n in numbers))

    def cli(self, *words, code=0):
        return self.project.cli(*words, code=code).text

    def run(self, *failing):
        self.monkeypatch.setenv("FAILING", " ".join(map(str, failing)))
        asyncio.run(Job(Project(self.project.folder).suites(), Options(door="cli", reuse=False)).execute())
        return self.commit()

    def commit(self):
        self.git("add", "-A")
        self.git("commit", "-m", "Step")
        return self.git("rev-parse", "HEAD").strip()

    def as_cloned(self):
        shutil.rmtree(self.project.folder / ".vibenb/runs")

    def shown(self):
        """For each run: how many cases it is shown with, and the numbers of those that failed."""
        cases = vibenb.history(folder=self.project.folder).cases
        columns = (cases[run].dropna() for run in cases)
        return [(len(c), {int(n.split("-")[1]) for _, n in c[c == "failed"].index}) for c in columns]

    @property
    def rosters(self):
        return list(self.project.folder.glob(".vibenb/history/cases/*"))


@pytest.fixture
def repo(project, monkeypatch):
    return Repository(project, monkeypatch)


def test_packed_runs_read_as_whole_ones_do(repo, monkeypatch):
    def details():
        log = read_log([Store(repo.project.folder)])
        return [log.details(entry) for entry in log.entries[-3:]]

    def three_runs():
        for numbers, failing in (
            (range(150), ()),
            ([*range(70), 900, *range(71, 150)], (3, 900)),
            (range(149, 0, -2), (5,)),
        ):
            repo.cases(numbers)
            repo.run(*failing)
        return details()

    packed = three_runs()
    assert len(repo.rosters) == 1
    assert not any(b"icket" in content for content in repo.project.files(".vibenb/history").values())
    monkeypatch.setattr(history, "_ROOM", 10**6)
    assert three_runs() == packed


def test_branches_that_add_runs_and_cases_merge_and_cherry_pick(repo):
    repo.run()
    repo.git("checkout", "-b", "left")
    repo.cases([900, *range(150)])
    repo.run(900)
    picked = repo.run(7)
    repo.git("checkout", "-b", "right", "main")
    repo.cases(range(400))
    repo.run(300)
    repo.git("merge", "left")
    assert repo.shown() == [(150, set()), (151, {900}), (151, {7}), (400, {300})]
    repo.git("checkout", "main")
    repo.git("cherry-pick", picked)
    repo.as_cloned()
    assert repo.shown() == [(150, set()), (151, {7})]


def test_reverting_the_run_that_brought_the_roster_loses_only_that_run(repo):
    first = repo.run(1)
    repo.run()
    repo.run(2)
    repo.git("revert", "--no-edit", first)
    repo.as_cloned()
    assert not repo.rosters
    assert repo.shown() == [(150, set()), (150, {2})]
    assert "ticket-2-" in repo.cli("history")

    repo.cases(range(1, 151))
    assert "history/cases" in repo.cli("history", code=2)
    with pytest.warns(UserWarning, match="names the cases"):
        assert repo.shown()[-1] == (1, {2})
    repo.cases(range(150))
    repo.run()
    repo.cases(range(1, 151))
    repo.as_cloned()
    assert [size for size, _ in repo.shown()] == [150] * 3


def test_a_roster_that_was_edited_names_no_case(repo):
    repo.run(2)
    (roster,) = repo.rosters
    content = json.loads(roster.read_text())
    roster.write_text(json.dumps(content | {"cases": content["cases"][::-1]}))
    assert repo.shown() == [(150, {2})]


def test_prune_trims_history_only_if_asked_and_keeps_an_open_break(repo):
    repo.cases(range(500, 650))
    repo.run()
    repo.cases(range(150))
    for failing in ((), (), (4,), (4,)):
        repo.run(*failing)
    repo.cli("prune", "--older-than", "0", "--yes")
    assert not repo.git("status", "--porcelain")
    assert "nothing to prune" in repo.cli("prune", "--history")
    assert "summaries of 2 runs" in repo.cli("prune", "--history", "--older-than", "0", "--yes")
    assert repo.shown() == [(150, set()), (150, {4}), (150, {4})] and len(repo.rosters) == 1
    assert vibenb.history(folder=repo.project.folder).runs["open_regression"].any()


def test_runs_that_add_no_evidence_leave_nothing_to_commit(repo, model):
    suite = "tests: [{id: desk, model: gpt-4o-mini, prompt: Be kind., cases: [{id: late, input: Late}]}]"
    repo.project.write("vibenb.yaml", suite)
    repo.commit()
    for words in ("eval late", "run --dry-run", "validate --probe late", "status", "history", "report"):
        repo.cli(*words.split())
        assert not repo.git("status", "--porcelain"), words
    repo.cli("bless", "late")
    repo.cli("run", "--record")
    assert "history" in repo.git("status", "--porcelain", "-uall")
    repo.git("mv", "vibenb.yaml", "vibenb.yml")
    repo.commit()
    for words in (
        "run --replay",
        "run --cached",
        "sweep",
        "eval late",
        "compare -m gpt-4o-mini,gpt-4o --dry-run",
    ):
        repo.cli(*words.split())
        assert not repo.git("status", "--porcelain"), words
    repo.cli("compare", "-m", "gpt-4o-mini,gpt-4o")
    assert "history" not in repo.git("status", "--porcelain", "-uall")
    assert len(repo.cli("runs").splitlines()) > 6
