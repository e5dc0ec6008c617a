"""When the store's marker moves to the current format."""

import json

import pytest

from vibenb.errors import StoreError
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
