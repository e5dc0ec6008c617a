"""One JupyterLab for these tests, which has vibenb and its extension from the built wheel."""

import shutil

import pytest

from tests.lab import orders
from tests.support.lab import Lab, browser, home, lab_tab, tab  # noqa: F401
from tests.support.project import Scratch
from tests.support.wheel import Installed

AUTHORIZER = """
    from pathlib import Path
    from jupyter_server.auth import Authorizer

    class Listed(Authorizer):
        def is_authorized(self, handler, user, action, resource):
            return f"{action} {resource}" not in Path(__file__).with_name("denied").read_text()
"""


@pytest.fixture(scope="session")
def installed(tmp_path_factory):
    return Installed(tmp_path_factory.mktemp("wheel"))


@pytest.fixture(scope="session")
def policy(tmp_path_factory):
    folder = Scratch(tmp_path_factory.mktemp("policy"))
    folder.write("policy.py", AUTHORIZER)
    folder.write("denied", "")
    return folder


@pytest.fixture(scope="session")
def lab(tmp_path_factory, installed, policy, _no_vendor):
    with Lab(
        tmp_path_factory.mktemp("lab"),
        extension=True,
        python=installed.python,
        env=installed.env | {"PYTHONPATH": str(policy.folder)},
        arguments=[
            "--ServerApp.authorizer_class=policy.Listed",
            "--ServerApp.jpserver_extensions=jupyter_server_terminals=True",
        ],
    ) as server:
        yield server


@pytest.fixture
def deny(policy):
    """Takes a right, such as `write contents`, from the user until the test ends."""
    yield lambda right: policy.write("denied", right)
    policy.write("denied", "")


@pytest.fixture(scope="session")
def changed_once(tmp_path_factory, _no_vendor):
    return orders.changed(Scratch(tmp_path_factory.mktemp("changed")))


@pytest.fixture
def changed(lab, changed_once):
    """A project in which two cases differ from their goldens. The test must run none of its code."""
    project = lab.project()
    shutil.copytree(changed_once.folder, project.folder, dirs_exist_ok=True)
    yield project
    assert lab.http.get("/api/kernels").json() == []
    assert not (project.folder / "imported").exists()
