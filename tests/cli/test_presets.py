"""Runs whose headers hold the flags of 0.1.0 open, and resume, as the kind of run that they were."""

import json

import pytest

SUITE = """
tests:
  - id: s
    function: job.py:answer
    cases: [{id: a, input: a}, {id: b, input: b}, {id: c, input: c}]
"""
JOB = """
import pathlib

def answer(ctx):
    if pathlib.Path("down").exists():
        raise OSError("down")
    return ctx.case_id
"""


@pytest.mark.parametrize(
    ("command", "flags", "resumed"),
    [
        (["sweep", "a"], {"sweep": True, "unlisted": True}, ["b"]),
        (["eval", "new"], {"unlisted": True}, ["new"]),
        (["eval", "new", "--no-diff"], {"unlisted": True, "skip_judges": True}, ["new"]),
    ],
)
def test_an_old_header_resumes_as_its_preset(project, command, flags, resumed):
    project.write("vibenb.yaml", SUITE)
    project.write("job.py", JOB)
    project.cli("run", "--case", "a", "--case", "b", code=1)
    project.cli("bless", "--new", code=0)
    down = project.write("down", "")
    project.cli(*command, code=3)
    down.unlink()

    path = max(project.folder.glob(".vibenb/runs/*.vibenb-run"))
    first, rest = path.read_text().split("\n", 1)
    header = json.loads(first)
    preset = header["selection"].pop("preset")
    header["selection"] |= flags
    path.write_text(f"{json.dumps(header)}\n{rest}")

    assert ("sweep" in project.cli("runs", code=0).out) == (preset == "sweep")
    project.cli("run", "--resume")
    lines = [json.loads(line) for line in max(path.parent.glob("*.vibenb-run")).read_text().splitlines()]
    assert (lines[0]["resumes"], lines[0]["selection"]["preset"]) == (header["id"], preset)
    assert [line["id"] for line in lines if line.get("line") == "case"] == resumed
