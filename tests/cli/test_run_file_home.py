"""A run file from elsewhere is blessed into the store of its suite, or not at all."""

import shutil

import pytest

import vibenb
from tests.support.project import Scratch


@pytest.fixture
def top(tmp_path):
    """Outside git: a suite in `shop` that has never run here, and its run from CI in `downloads`."""
    top = Scratch(tmp_path)
    top.write("shop/code.py", "def f(ctx):\n    return 1")
    top.write("shop/vibenb.yaml", "tests: [{id: shop, function: code.py:f, cases: [{id: a}]}]")
    top.cli("run", cwd="shop", code=1)
    [run] = (tmp_path / "shop/.vibenb/runs").glob("*.vibenb-run")
    (tmp_path / "downloads").mkdir()
    run.rename(tmp_path / "downloads/ci.vibenb-run")
    shutil.rmtree(tmp_path / "shop/.vibenb")
    return top


def stores(top):
    return [path.parent.name for path in top.folder.rglob(".vibenb")]


def test_the_cli_finds_the_suites_store_or_refuses(top):
    assert "unreviewed" in top.cli("report", "ci.vibenb-run", cwd="downloads").out
    refused = top.cli("bless", "--all", "--from-run", "ci.vibenb-run", cwd="downloads", code=2)
    assert "No project here has the suite `shop` (from vibenb.yaml)" in refused.err
    assert stores(top) == []

    top.cli("bless", "--all", "--from-run", "downloads/ci.vibenb-run", code=0)
    assert stores(top) == ["shop"]
    top.cli("run", code=0)


def test_python_finds_the_suites_store_or_refuses(top):
    file = top.folder / "downloads/ci.vibenb-run"
    with pytest.raises(vibenb.VibenbError, match="can only be looked at"):
        vibenb.open_run(file, folder=file.parent).bless()
    assert stores(top) == []

    vibenb.open_run(file, folder=top.folder).bless()
    assert stores(top) == ["shop"]
    assert Scratch(top.folder / "shop").golden("shop", "a") == 1
