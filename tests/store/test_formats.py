"""A store that an earlier version wrote still opens, and still means the same. The samples never change."""

import shutil
from pathlib import Path

import vibenb

SAMPLE = Path(__file__).with_name("format-1")


def test_a_store_of_format_1_is_read_and_holds_the_same_line(project, model):
    shutil.copytree(SAMPLE / "store", project.folder / ".vibenb")
    shutil.copy(SAMPLE / "suites.yaml", project.folder / "vibenb.yaml")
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
