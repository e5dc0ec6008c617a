"""A store that an earlier version wrote still opens, and still means the same. The samples never change."""

import shutil
from pathlib import Path

import pytest

import vibenb


def restored(project, sample):
    shutil.copytree(Path(__file__).with_name(sample), project.folder, dirs_exist_ok=True)
    (project.folder / "store").rename(project.folder / ".vibenb")
    (project.folder / "suites.yaml").rename(project.folder / "vibenb.yaml")
    return project


@pytest.fixture
def old(project):
    return restored(project, "format-1")


def in_git(project):
    areas = ("goldens", "baselines", "history", "recordings", "rules", "store.json")
    return {name: data for name, data in project.files().items() if name.split("/")[1] in areas}


def test_migrating_takes_out_the_input_text_and_changes_no_verdict(old, model):
    before = in_git(old)
    assert "invoice-8" in repr(before) and "Invoice 7" in repr(before)
    old.cli("migrate", code=0)
    assert "invoice-8" not in repr(in_git(old)) and "Invoice 7" not in repr(in_git(old))
    assert "nothing to migrate" in old.cli("migrate", code=0).out
    assert vibenb.open_run(folder=old.folder).counts == {"passed": 2}
    assert len(vibenb.history(folder=old.folder).runs) == 2
    old.cli("undo", code=0)
    assert {name for name, _ in in_git(old).items() ^ before.items()} == {".vibenb/store.json"}
    old.cli("undo", "--redo", code=0)
    replay = old.cli("run", "--replay", "-o", "json", code=0).json
    assert (replay["passed"], replay["newChecks"], replay["staleChecks"], replay["goneGoldens"]) == (
        4,
        [],
        [],
        [],
    )


def test_a_decision_replaces_a_file_of_format_1_and_leaves_no_twin(old, model):
    model.respond = lambda request: '{"pass": true}' if "grading" in request.system else '{"total": 1}'
    old.cli("run", code=1)
    old.cli("bless", "invoice-8", code=0)
    old.cli("baseline", "approve", "--record", code=0)
    for area in ("goldens", "baselines", "recordings"):
        names = sorted(Path(name).name[:5] for name in old.files(f".vibenb/{area}"))
        assert names == ["M-rz-", "case-"]


def test_a_store_of_format_1_is_read_and_holds_the_same_line(old, model):
    project = old
    assert "0 errors" in project.cli("validate", code=0).out

    stored = vibenb.open_run(folder=project.folder)
    assert stored.counts == {"passed": 2}
    assert stored.output("März/7") == '{"total": 12.5, "at": "10:01"}'
    assert len(stored.judge_rates()) == 1
    assert len(vibenb.history(folder=project.folder).runs) == 2
    assert "Clock moved" in project.cli("changes", "export", code=0).out

    # It passes only if the made id, the request keys, the fingerprints and the clicked rule mean what they did.
    replay = project.cli("run", "--replay", "-o", "json", code=0).json
    assert (replay["passed"], replay["newChecks"], replay["staleChecks"]) == (4, [], [])
    assert not model.requests

    assert "Approve" in stored.undo()
    assert not project.files(".vibenb/baselines")


def test_a_store_of_format_2_is_read_and_holds_the_same_line(project, model):
    restored(project, "format-2")
    assert "0 errors" in project.cli("validate", code=0).out

    stored = vibenb.open_run(folder=project.folder)
    assert stored.counts == {"passed": 7, "failed": 1}
    assert stored.output("März/7") == '{"total": 12.5, "at": "10:01"}'
    assert stored.trace("parcel")["tool_calls"] == [{"name": "get_order", "arguments": {"id": 7}}]
    assert stored.trace("hours")["steps"] == {"search": ["We open at nine."]}
    assert len(stored.judge_rates(suite="invoices")) == 1
    assert len(vibenb.history("routing", folder=project.folder).runs) == 3
    assert "Clock moved" in project.cli("changes", "export", code=0).out
    assert "data:image/" in project.cli("report", "-o", "html").out

    replay = project.cli("run", "--replay", "-o", "json", code=0)
    assert (replay.json["newChecks"], replay.json["staleChecks"], replay.json["goneGoldens"]) == ([], [], [])
    assert [case for case, status in replay.statuses.items() if status != "passed"] == ["both"]
    assert not model.requests

    assert "Approve" in stored.undo()
    assert not project.files(".vibenb/baselines")
