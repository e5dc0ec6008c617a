"""The example notebooks, as a fresh clone has them."""

import shutil

import nbformat

from tests.examples.manual import ROOT

EXAMPLES = ROOT / "example_notebooks"
NAMES = sorted(path.name for path in EXAMPLES.glob("*.ipynb"))


def clone(project):
    """Into a repository of their own, less what running them here has left behind."""
    local = shutil.ignore_patterns("runs", "cache", "undo", ".ipynb_checkpoints")
    folder = shutil.copytree(EXAMPLES, project.folder / EXAMPLES.name, ignore=local)
    project.git("init")
    project.git("add", ".")
    project.git("commit", "-m", "Add the examples")
    project.git("clean", "-fdX")
    return folder


def read(path):
    return nbformat.read(path, as_version=4)
