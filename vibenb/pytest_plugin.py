"""The pytest plugin. Every session loads this module, so it imports the rest only when a test or a flag asks."""

import os
import sys
import tempfile
import time
from collections.abc import Generator
from pathlib import Path
from typing import TYPE_CHECKING, Any, cast

import pytest

if TYPE_CHECKING:
    from vibenb.api.pytest_golden import GoldenFixture
    from vibenb.api.pytest_hooks import Hooks

_FLAGS = ("vibenb", "vibenb_bless", "vibenb_record", "vibenb_replay")
_SHARED = pytest.StashKey[tuple[str, float]]()
"""The session's scratch folder, which is made on first use, and its start."""
_COLLECTED = pytest.StashKey[list[pytest.Item]]()


def pytest_addoption(parser: pytest.Parser) -> None:
    add = parser.getgroup("vibenb").addoption
    add("--vibenb", action="store_true", help="Also collect the project's suites, an item for each case.")
    add("--vibenb-bless", action="store_true", help="Make new and changed answers the goldens.")
    add("--vibenb-record", action="store_true", help="Keep the models' replies in the store, for a replay.")
    add("--vibenb-replay", action="store_true", help="Take the recorded replies, and call no model.")
    add("--vibenb-max-cost", type=float, metavar="USD", help="The most that the session may spend on models.")


def pytest_load_initial_conftests(early_config: pytest.Config) -> None:
    """A conftest.py may make a client, which wants a key."""
    if early_config.known_args_namespace.vibenb_replay:
        from vibenb.api.pytest_hooks import call_no_model

        call_no_model(early_config)


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line("markers", "vibenb(**keys): a suite's keys for this test, such as `meaning`.")
    own = str(Path(tempfile.gettempdir(), f"vibenb-{os.urandom(8).hex()}")), time.time()
    config.stash[_SHARED] = getattr(config, "workerinput", {}).get("vibenb", own)
    config.stash[_COLLECTED] = []
    if any(map(config.getoption, _FLAGS)) or config.option.vibenb_max_cost is not None:
        _hooks(config)


@pytest.hookimpl(optionalhook=True)
def pytest_configure_node(node: Any) -> None:
    node.workerinput["vibenb"] = node.config.stash[_SHARED]


@pytest.hookimpl(optionalhook=True)
def pytest_testnodedown(node: Any, error: object) -> None:
    if Path(node.config.stash[_SHARED][0]).exists():
        _hooks(node.config).worker_ended(node.gateway.id, crashed=bool(error))


def pytest_itemcollected(item: pytest.Item) -> None:
    """The user may have a fixture of the same name, which may or may not build on ours."""
    if isinstance(item, pytest.Function) and "golden" in item.fixturenames:
        for definition in reversed(item._fixtureinfo.name2fixturedefs.get("golden", ())):
            if definition.func.__module__ == __name__:
                item.config.stash[_COLLECTED].append(item)
            if "golden" not in definition.argnames:
                break


def pytest_collection_finish(session: pytest.Session) -> None:
    comparing = session.config.stash[_COLLECTED]
    if not (session.config.option.collectonly or set(comparing).isdisjoint(session.items)):
        _hooks(session.config).expect(comparing, session.items)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_call() -> Generator[None, None, None]:
    """For `assert run.passed, run`."""
    try:
        return (yield)
    except AssertionError as error:
        for run in list(getattr(sys.modules.get("vibenb.api.run"), "alive", ())):
            if f"<Run {run.id}" in str(error) and not run.passed and str(run) not in str(error):
                error.add_note(f"\n{run}")
        raise


@pytest.hookimpl(trylast=True)
def pytest_sessionfinish(session: pytest.Session) -> None:
    if Path(session.config.stash[_SHARED][0]).exists():
        _hooks(session.config).finish(session)


@pytest.fixture
def golden(request: pytest.FixtureRequest) -> "GoldenFixture":
    """The test's blessed output: `assert extract(TEXT) == golden`, or `== golden(rules={...})`."""
    return _hooks(request.config).golden(request.node)


def _hooks(config: pytest.Config) -> "Hooks":
    hooks: Any = config.pluginmanager.get_plugin("vibenb-session")
    if hooks is None:
        from vibenb.api.pytest_hooks import Hooks

        config.pluginmanager.register(hooks := Hooks(config, *config.stash[_SHARED]), "vibenb-session")
    return cast("Hooks", hooks)
