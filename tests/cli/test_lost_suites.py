"""A suite that is renamed, removed, moved, or shares its id with another."""

import json
import shutil

import pytest

import vibenb
from tests.support.kernel import Kernel
from vibenb.actions.project import homes
from vibenb.actions.project.project import Project
from vibenb.errors import UsageError

JOB = "def echo(ctx):\n    open('calls.log', 'a').write('x')\n    return ctx.input\n"


def suites(project, file, **cases):
    tests = [
        {"id": id, "function": "job.py:echo", "cases": [{"id": "a", "input": text}]}
        for id, text in cases.items()
    ]
    project.write(file, json.dumps({"tests": tests})).with_name("job.py").write_text(JOB)


def cell(id, tail=""):
    return f"%%vibecheck {id}{tail}\nfunction: job.py:echo\ncases: [{{id: a, input: hello}}]"


def blessed(project, *paths):
    project.cli("run", *paths, code=1)
    project.cli("bless", "--all", *(word for path in paths for word in ("-c", path)), code=0)


def lost(project, *paths):
    found = Project(project.folder, paths)
    return [each.suite for each in homes.lost_suites(found, found.survey[0])]


@pytest.mark.parametrize("noted", [True, False], ids=["with its home noted", "as 0.1.0 left it"])
def test_a_renamed_suite_stops_a_full_run_until_its_records_follow(project, noted):
    project.git("init")
    suites(project, "vibenb.yaml", old="hello", other="bye")
    blessed(project)
    project.cli("run", "--record", "--write-baseline", code=0)
    if not noted:
        shutil.rmtree(project.folder / ".vibenb/homes", ignore_errors=True)
    suites(project, "vibenb.yaml", **{"New/Name": "hello", "other": "bye"})
    calls = (project.folder / "calls.log").read_text()
    for command in (["run"], ["run", "--shard", "1/2"], ["validate"]):
        said = project.cli(*command, code=2).text
        assert "nbvibe rename old NEW" in said
        assert "nbvibe prune -t old" in said
    assert (project.folder / "calls.log").read_text() == calls

    def stored():
        return {name: content for name, content in project.files().items() if "/undo/" not in name}

    before = stored()
    assert "1 golden, 1 baseline, 1 recording" in project.cli("rename", "old", "New/Name", code=0).out
    project.cli("undo", code=0)
    assert stored() == before
    project.cli("rename", "old", "New/Name", code=0)
    assert not [name for name, content in stored().items() if b'"old"' in content and "/cache/" not in name]
    assert project.cli("report", "-o", "json").json["results"][0]["testId"] == "New/Name"
    replayed = project.cli("run", "--replay", "-o", "json", code=0).json
    assert (replayed["passed"], replayed["newChecks"]) == (2, [])


def test_a_cell_made_raw_is_missed_in_a_fresh_clone_and_can_be_pruned(project):
    project.git("init")
    project.write("job.py", JOB)
    path = project.notebook("n.ipynb", cell("kept"), cell("dropped"))
    blessed(project)
    notebook = json.loads(path.read_text())
    notebook["cells"][1]["cell_type"] = "raw"
    path.write_text(json.dumps(notebook))
    for local in ("runs", "undo", "history"):
        shutil.rmtree(project.folder / ".vibenb" / local)
    assert "`dropped` is no longer in n.ipynb" in project.cli("run", "n.ipynb", code=2).err
    project.cli("run", "-t", "kept", code=0)
    assert "dropped (1 golden)" in project.cli("prune", "-t", "dropped", "--yes", code=0).out
    project.cli("run", code=0)
    project.cli("undo", code=0)
    assert lost(project) == ["dropped"]

    project.notebook("n.ipynb", cell("kept"), cell("dropped", " --variant short"))
    assert lost(project) == ["dropped"]
    project.notebook("n.ipynb", cell("kept"), (cell("dropped"), "skip-vibecheck"))
    assert lost(project) == []
    project.notebook("n.ipynb", cell("kept"))
    project.notebook("deeper/m.ipynb", cell("dropped"))
    assert lost(project) == []
    shutil.rmtree(project.folder / "deeper")
    path.unlink()
    with pytest.raises(UsageError, match="nbvibe prune -t kept"):
        homes.all_suites(Project(project.folder))


def test_suites_made_in_python_or_run_by_path_are_not_missed(project):
    project.git("init")
    suites(project, "vibenb.yaml", plain="hello", ported="hello")
    suites(project, "nightly/slow.yaml", slow="hello")
    blessed(project, "vibenb.yaml", "nightly/slow.yaml")

    def in_python(id):
        cases = [{"id": "a", "input": "hello"}]
        return vibenb.Suite(id, folder=project.folder, function=lambda ctx: ctx.input, cases=cases).run()

    in_python("scripted").bless("a")
    assert lost(project) == []
    suites(project, "vibenb.yaml", plain="hello")
    assert (lost(project), lost(project, "nightly")) == (["ported"], [])
    assert in_python("ported").exit_code == 0
    assert lost(project) == []
    (project.folder / ".vibenb/homes/slow.json").unlink()
    assert lost(project) == []


def test_shards_that_ran_every_suite_by_path_are_not_joined_while_one_is_gone(project):
    suites(project, "vibenb.yaml", kept="hello")
    project.notebook("n.ipynb", cell("dropped"))
    blessed(project)
    (project.folder / "n.ipynb").unlink()
    shard = project.cli("run", "vibenb.yaml", "--shard", "1/1", "-o", "json", code=0).json["runId"]
    assert "nbvibe prune -t dropped" in project.cli("join", f".vibenb/runs/{shard}.vibenb-run", code=2).err


def test_a_store_whose_only_suite_was_deleted_is_found(project):
    suites(project, "a/vibenb.yaml", one="hello")
    suites(project, "b/vibenb.yaml", two="hello")
    blessed(project)
    (project.folder / "b/vibenb.yaml").unlink()
    assert "nbvibe prune -c" in project.cli("run", code=2).err
    project.cli("prune", "-c", "b", "-t", "two", "--yes", code=0)
    assert lost(project) == []


def test_two_folders_with_one_id_keep_off_each_others_goldens_but_a_move_just_works(project):
    project.git("init")
    suites(project, "a/vibenb.yaml", same="from a")
    suites(project, "b/vibenb.yaml", same="from b")
    theirs = project.cli("run", "b", "-o", "json", code=1).json["runId"]
    blessed(project, "a")
    for command in (
        ["run", "b"],
        ["validate", "-c", "b"],
        ["bless", "--all", "--force", "-c", "b", "--from-run", theirs],
    ):
        assert "in a/vibenb.yaml and in b/vibenb.yaml" in project.cli(*command, code=2).text
    with Kernel(project.folder / "b", project.env) as kernel:
        kernel.finish(kernel.start("%load_ext vibenb"))
        assert "in a/vibenb.yaml and in this cell" in kernel.finish(kernel.start(cell("same"))).error
    project.write("b/vibenb.yaml", (project.folder / "b/vibenb.yaml").read_text().replace('"a"', '"z"'))
    assert "a/vibenb.yaml has a suite of the same id" in project.cli("prune", "-c", "b", "--yes", code=0).out
    assert project.golden("same", "a") == "from a"

    (project.folder / "a/vibenb.yaml").replace(project.folder / "a/by-path.yaml")
    (project.folder / "b/vibenb.yaml").unlink()
    project.cli("run", "a/by-path.yaml", code=0)
    assert lost(project) == []


def test_a_baseline_file_is_not_left_behind_by_a_rename(project):
    suites(project, "vibenb.yaml", old="hello")
    blessed(project)
    project.cli("run", "--write-baseline", "--baseline", "kept.json", code=0)
    project.cli("rename", "old", "new", code=0)
    suites(project, "vibenb.yaml", new="hello")
    assert "kept.json has its baseline" in project.cli("run", "--baseline", "kept.json", code=2).err
