"""History without a browser: as the Lab extension's server asks for it, and in plain IPython."""

import subprocess
import sys

from vibenb.review.history.session import HistorySession
from vibenb.store.root import Store


def ask(session, name, **fields):
    reply = session.answer({"ask": name, **fields})
    return reply.get("result", reply)


def test_the_heat_map_pages_through_cases_and_finds_one(desk):
    cases = [{"id": f"c{number:02}", "input": f"About c{number:02}"} for number in range(14)]
    desk.run(cases=cases, fail=["c13"])
    session = HistorySession([Store(desk.project.folder)])
    span = ask(session, "history")["span"]

    def shown(**fields):
        (rows,) = ask(session, "heat", span=span, **fields)["spec"]["datasets"].values()
        return [row["case"] for row in rows]

    assert shown()[:2] == ["c13", "c00"]
    assert shown(cases=12) == ["c11", "c12"]
    assert shown(text="C07") == ["c07"]


def test_a_read_only_history_opens_a_run_but_changes_nothing(desk):
    run = desk.run(expect=[{"type": "golden"}])
    session, before = HistorySession([Store(desk.project.folder)], read_only=True), desk.project.files()

    def review(request, name=run.id):
        return ask(session, "review", run=name, suite=None, request=request)

    assert review({"ask": "view"})["id"] == run.id
    assert "read-only" in review({"ask": "bless_all"})["error"]
    assert "not on this machine" in review({"ask": "view"}, f"../runs/{run.id}")["error"]
    assert "not understood" in ask(session, "heat")["error"]
    assert desk.project.files() == before


def test_plain_ipython_prints_the_trend(desk, tmp_path, monkeypatch):
    desk.run()
    desk.run(fail=["late"], prompt="Be brief.")
    monkeypatch.setenv("IPYTHONDIR", str(tmp_path))
    command = [sys.executable, "-m", "IPython", "--ext=vibenb", "-c", "%vibecheck history desk"]
    out = subprocess.run(command, cwd=desk.project.folder, capture_output=True, text=True, check=True).stdout
    assert desk.project.cli("history").out in out and "+Be brief." in out
