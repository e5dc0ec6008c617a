"""Moving a store to the current format: its marker, and `nbvibe migrate`."""

import json
import subprocess

import pytest

from tests.support.scans import drawn
from vibenb import Suite
from vibenb.errors import StoreError
from vibenb.spec.identity import made_id
from vibenb.store import files
from vibenb.store.root import Store


def marked(folder, version):
    store = Store(folder)
    store.create()
    marker = store.folder / "store.json"
    marker.write_text(json.dumps({"format": version}))
    return store, marker


def test_an_older_marker_is_rewritten_only_when_asked(tmp_path):
    store, marker = marked(tmp_path, files.FORMAT - 1)
    store.create()
    assert json.loads(marker.read_text()) == {"format": files.FORMAT - 1}
    store.create(upgrade=True)
    assert json.loads(marker.read_text()) == {"format": files.FORMAT}


def test_a_current_marker_is_left_alone_and_a_newer_one_refused(tmp_path):
    store, marker = marked(tmp_path, files.FORMAT)
    before = marker.read_bytes()
    store.create(upgrade=True)
    assert marker.read_bytes() == before
    marker.write_text(json.dumps({"format": files.FORMAT + 1}))
    with pytest.raises(StoreError, match="Upgrade vibenb"):
        store.create(upgrade=True)


@pytest.mark.parametrize("decision", [["bless", "--all"], ["bless", "a"], ["merge", "a", "--take", "$"]])
def test_a_golden_that_holds_the_only_copy_of_its_input_keeps_it(project, decision):
    golden = {"format": 1, "suite": "s", "case": "a", "source": {"input": "ink"}, "output": {"of": "pen"}}
    project.write(".vibenb/goldens/s/a.json", json.dumps(golden))
    project.write("job.py", "def f(ctx): return {'of': ctx.input}")
    project.write("vibenb.yaml", "tests: [{id: s, function: 'job.py:f'}]")
    project.cli("run", code=1)
    project.cli(*decision, code=0)
    project.cli("migrate", code=0)
    assert project.cli("run", "-o", "json", code=0).statuses == {"a": "passed"}
    assert project.golden("s", "a") == {"of": "ink"}


def old_golden(project, case, source, output):
    golden = {"format": 1, "suite": "s", "case": case, "source": source, "output": output}
    project.write(f".vibenb/goldens/s/{case}.json", json.dumps(golden, indent=2) + "\n")


def test_a_branchs_bless_is_never_merged_into_another_cases_migrated_golden(project):
    inputs, answer = (
        ["Lost", "Late", "Torn"],
        {f"field {number}": "the same in each case" for number in range(12)},
    )
    ids = [made_id({"input": text}) for text in inputs]
    project.write("job.py", f"def f(ctx): return {answer}")
    suite = {"id": "s", "function": "job.py:f", "cases": [{"input": text} for text in inputs]}
    project.write("vibenb.yaml", json.dumps({"tests": [suite]}))
    for case, text in zip(ids, inputs, strict=True):
        old_golden(project, case, {"input": text}, answer)

    def commit():
        project.git("add", ".")
        project.git("commit", "-m", "More")

    project.git("init", "-b", "main")
    commit()
    project.git("checkout", "-b", "open")
    old_golden(project, ids[1], {"input": "Late"}, answer | {"field 5": "changed"})
    commit()
    project.git("checkout", "main")
    project.cli("migrate", code=0)
    commit()
    with pytest.raises(subprocess.CalledProcessError):
        project.git("merge", "open")
    changed = [name for name, data in project.files(".vibenb/goldens").items() if b"changed" in data]
    assert changed == [f".vibenb/goldens/s/{ids[1]}.json"]
    for command in ("run", "migrate"):
        assert "goldens of one case, and differ" in project.cli(command, code=2).text


def test_a_functions_case_that_names_a_scan_is_still_blessed_once_migrated(project):
    (project.folder / "a.png").write_bytes(drawn())
    old_golden(project, "a", {"input": "a.png"}, 1)
    project.write("job.py", "def f(ctx): return 1")
    project.write("vibenb.yaml", "tests: [{id: s, function: 'job.py:f', cases: [{id: a, input: a.png}]}]")
    project.cli("migrate", code=0)
    assert b"a.png" not in b"".join(project.files(".vibenb/goldens").values())
    project.cli("run", code=0)


@pytest.mark.parametrize("cases", [None, [{"id": "a", "input": "ink"}]])
def test_a_suite_made_in_python_loses_its_inputs_only_if_a_run_shows_that_it_lists_them(project, cases):
    old_golden(project, "a", {"input": "ink"}, 3)
    old_golden(project, "removed", {"input": "ink"}, 3)
    suite = Suite("s", folder=project.folder, function=lambda ctx: len(ctx.input), cases=cases)
    assert "until you run them" in project.cli("migrate", code=0).err
    assert suite.run().passed
    project.cli("migrate", code=0)
    assert (b"ink" in b"".join(project.files(".vibenb/goldens").values())) == (cases is None)
    assert suite.run().passed
