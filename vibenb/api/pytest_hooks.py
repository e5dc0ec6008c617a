"""The hooks of a pytest session that uses vibenb. Each tells `actions.testing` what a test is doing."""

import contextlib
import contextvars
import datetime as dt
import inspect
import shutil
import traceback
from collections.abc import Generator, Iterator, Sequence
from pathlib import Path
from typing import Any

import pytest
from _pytest.skipping import evaluate_xfail_marks

from vibenb.actions.run import spending
from vibenb.actions.run.options import Options
from vibenb.actions.testing import current, shared_budget
from vibenb.actions.testing.finish import finish
from vibenb.actions.testing.session import Session
from vibenb.actions.testing.trials import TestFile, Trial, case_of, in_pytests_words, will_be_blessed
from vibenb.api.pytest_golden import Comparing, GoldenFixture
from vibenb.engine.capture.outside import setting_up
from vibenb.engine.results import RunResult
from vibenb.errors import CallError, UsageError, VibenbError
from vibenb.reports import blocks
from vibenb.reports.runs import item_report
from vibenb.spec.user_code.modules import users_file

__tracebackhide__ = True
_Wrapper = Generator[None, Any, Any]


def call_no_model(config: pytest.Config) -> None:
    """Outside the tests, until pytest ends. In a context of its own, so that no loop or thread inherits it."""
    context, stack = contextvars.Context(), contextlib.ExitStack()
    context.run(stack.enter_context, setting_up(replay=True, everywhere=True))
    config.add_cleanup(lambda: context.run(stack.close))


class Hooks:
    def __init__(self, config: pytest.Config, scratch: str, started: float) -> None:
        self._config, given = config, config.option
        self._worker: str = getattr(config, "workerinput", {}).get("workerid", "")
        options = Options(
            door="pytest",
            record=given.vibenb_record,
            replay=given.vibenb_replay,
            max_cost=given.vibenb_max_cost,
        )
        self._hears_all = options.record or options.replay or options.max_cost is not None
        self._comparing: set[pytest.Item] = set()
        self._files: dict[tuple[Path, str], TestFile] = {}
        self._test: Comparing | None = None
        self._problems: list[str] = []
        self._said: list[str] = []
        self._interrupted = False
        try:
            if options.record and options.replay:
                raise UsageError(
                    "--vibenb-record keeps new replies and --vibenb-replay makes none. Give one."
                )
            when, cap = dt.datetime.fromtimestamp(started, dt.UTC), spending.cap_of([], options)
            root = config.rootpath.resolve()
            self._session = Session(
                Path(scratch),
                when,
                self._worker,
                root,
                options,
                given.vibenb_bless,
                cap,
                item_report.of_bless,
            )
            if given.vibenb:
                from vibenb.api.pytest_items import SuiteHooks

                config.pluginmanager.register(SuiteHooks(config, self._session), "vibenb-suites")
        except VibenbError as error:
            raise pytest.UsageError(str(error)) from None
        current.append(self._session)
        config.add_cleanup(current.pop)  # type: ignore[arg-type]

    def expect(self, comparing: Sequence[pytest.Item], selected: Sequence[pytest.Item]) -> None:
        """`comparing` are the tests that ask for `golden`, of which some may have been deselected."""
        self._comparing, config = set(comparing), self._config
        partly = {item.path for item in self._comparing.difference(selected)}
        partly |= {
            config.invocation_params.dir / each.partition("::")[0] for each in config.args if "::" in each
        }
        if not (config.getoption("lf", False) or config.getoption("pyargs")):
            for path in {item.path.resolve() for item in comparing} - set(map(Path.resolve, partly)):
                self._session.note(path, "selected")

    def golden(self, item: pytest.Item) -> GoldenFixture:
        if item not in self._comparing or self._test is None:
            raise UsageError("Name `golden` among the arguments of the test, or of one of its fixtures.")
        return GoldenFixture(self._test)

    @pytest.hookimpl(wrapper=True, trylast=True)
    def pytest_runtest_setup(self, item: pytest.Item) -> _Wrapper:
        if self._is_heard(item):
            self._test = Comparing(self._begin_test(item))
        try:
            return (yield)
        except BaseException as error:
            self._end_test(item, error)
            raise

    @pytest.hookimpl(wrapper=True, trylast=True)
    def pytest_runtest_call(self, item: pytest.Item) -> _Wrapper:
        self._session.expects_failure = self._session.bless and bool(self._xfail_of(item))
        try:
            result = yield
        except BaseException as error:
            self._end_test(item, error)
            raise
        kept = getattr(item, "_excinfo", None)  # unittest keeps what its tests raise.
        self._end_test(item, kept[0].value if kept else None)
        return result

    @pytest.hookimpl(wrapper=True, trylast=True)
    def pytest_runtest_teardown(self, item: pytest.Item) -> _Wrapper:
        self._session.expects_failure = False
        if self._test and self._test.trial:  # It was only set up.
            self._test.trial.end(None, compares=False)
        heard, self._test = self._test, None
        if not (heard and self._hears_all):
            return (yield)
        with self._apart(self._begin_test(item, ".teardown")):
            return (yield)

    @pytest.hookimpl(wrapper=True)
    def pytest_fixture_setup(
        self, fixturedef: pytest.FixtureDef[Any], request: pytest.FixtureRequest
    ) -> _Wrapper:
        """A fixture that tests share has its own recording, as any of them may be the first to need it."""
        shared = self._test and fixturedef.scope != "function"
        file = users_file(getattr(inspect.unwrap(fixturedef.func), "__globals__", {})) if shared else None
        if not file:
            return (yield)
        node, name = request.node, fixturedef.argname
        parameters = {name: request.param} if hasattr(request, "param") else {}
        own_file = node.path if fixturedef.scope in ("module", "class") else file
        title = ".".join(["fixture", *([node.name] if isinstance(node, pytest.Class) else []), name])
        label = f"{name}{getattr(request, 'param_index', 0)}"
        with self._apart(self._begin(node, own_file, title, label, parameters)):
            return (yield)

    @pytest.hookimpl(wrapper=True)
    def pytest_assertrepr_compare(self, op: str, left: object, right: object) -> _Wrapper:
        test = self._test or Comparing(None)
        test.explaining = True
        try:
            explanations = yield
        finally:
            test.explaining = False
        if op == "==" and (isinstance(left, GoldenFixture) or isinstance(right, GoldenFixture)):
            heard = test.trial and test.trial.stopped
            return [
                ["output == golden", *([] if heard else ["Its own `==` said no. Write: golden == output"])]
            ]
        return explanations

    def pytest_keyboard_interrupt(self, excinfo: pytest.ExceptionInfo[BaseException]) -> None:
        self._interrupted = excinfo.type is KeyboardInterrupt

    def worker_ended(self, worker: str, *, crashed: bool) -> None:
        if crashed:
            self._problems.append(f"The worker {worker} ended in the middle of a test, whose answer is lost.")
            shared_budget.write_off(self._session.file("ledger"), worker)

    def finish(self, session: pytest.Session) -> None:
        """Only the controlling process stores the run. A run that is red never leaves pytest green."""
        self._session.closing.close()
        if self._worker:
            return
        cut_short = bool(session.shouldfail or session.shouldstop or self._problems or session.exitstatus > 1)
        red, said = False, self._session.file("said")
        with contextlib.chdir(self._config.invocation_params.dir):
            self._said += [said.read_text("utf-8").rstrip()] if said.exists() else []
            try:
                if done := finish(
                    self._session, self._problems, cut_short=cut_short, interrupted=self._interrupted
                ):
                    run, edited = done
                    red = bool(run.exit_code)
                    unexplained = red and not session.exitstatus
                    self._said.append(blocks.plain(item_report.of_session(run, edited, whole=unexplained)))
            except VibenbError as error:
                red = True
                self._said.append(str(error))
        shutil.rmtree(self._session.scratch, ignore_errors=True)
        if red and not session.exitstatus:
            session.exitstatus = pytest.ExitCode.TESTS_FAILED

    def pytest_terminal_summary(self, terminalreporter: Any) -> None:
        if self._said:
            terminalreporter.section("vibenb")
            terminalreporter.line(in_pytests_words("\n".join(self._said)))

    def _is_heard(self, item: pytest.Item) -> bool:
        return item in self._comparing or (self._hears_all and isinstance(item, pytest.Function))

    def _begin_test(self, item: pytest.Item, suffix: str = "") -> Trial:
        assert isinstance(item, pytest.Function)
        classes = [node.name for node in item.listchain() if isinstance(node, pytest.Class)]
        name, spec = ".".join([*classes, item.originalname]) + suffix, getattr(item, "callspec", None)
        return self._begin(item, item.path, name, *((spec.id, spec.params) if spec else ("", {})))

    def _begin(self, node: Any, path: Path, name: str, label: str, parameters: dict[str, Any]) -> Trial:
        marks = reversed(list(node.iter_markers("vibenb")))
        keys = {key: value for mark in marks for key, value in mark.kwargs.items()}
        try:
            if (file := self._files.get((path, repr(keys)))) is None:
                plugins = (
                    each for each in self._config.pluginmanager.get_plugins() if inspect.ismodule(each)
                )
                found = filter(None, (users_file(vars(each)) for each in plugins))
                helpers = [
                    each for each in found if each.name != "conftest.py" or each.parent in path.parents
                ]
                file = self._files[path, repr(keys)] = TestFile(self._session, path.resolve(), keys, helpers)
            case, own = case_of(name, label, parameters, file.plan.store.root)
            return Trial(file, case, f"{name}[{label}]" if parameters else name, own)
        except VibenbError as error:
            raise pytest.fail.Exception(in_pytests_words(str(error)), pytrace=False) from None

    @contextlib.contextmanager
    def _apart(self, trial: Trial) -> Iterator[None]:
        try:
            yield
        except BaseException as error:
            trial.end(_failure(error), compares=False, xfail=_excuse(error))
            self._report(trial, error)
            raise
        trial.end(None, compares=False)
        self._report(trial, None)

    def _end_test(self, item: pytest.Item, error: BaseException | None) -> None:
        test, skipped = self._test, isinstance(error, pytest.skip.Exception)
        if skipped and item in self._comparing:
            self._session.note(item.path.resolve(), "skipped")
        if test is None or (trial := test.trial) is None:
            return
        test.trial = None
        failure = (
            CallError(str(test.mistake))
            if test.mistake
            else _failure(error)
            if error and not skipped
            else None
        )
        trial.stopped &= not test.mistake
        xfail = _excuse(error) or self._xfail_of(item)
        trial.end(failure, compares=item in self._comparing and not skipped, xfail=xfail, skipped=skipped)
        self._report(trial, error)

    def _xfail_of(self, item: pytest.Item) -> str:
        """Why it is marked to fail; empty if it is not."""
        mark = None if self._config.option.runxfail else evaluate_xfail_marks(item)
        return mark.reason or "xfail" if mark else ""

    def _report(self, trial: Trial, error: BaseException | None) -> None:
        """Fail for what did not pass, or add that to the test's own error."""
        suite, bless = trial.result, self._session.bless
        cases = [
            case for case in suite.cases if case.status != "passed" and not (bless and will_be_blessed(case))
        ]
        if not cases or (error and not (trial.stopped or trial.refusal)):
            return
        run = RunResult(self._session.header, [suite])
        with contextlib.chdir(self._config.invocation_params.dir):
            text = "\n".join(dict.fromkeys(item_report.explain(run, suite, case) for case in cases))
        if error is None or trial.refusal:
            raise pytest.fail.Exception(text, pytrace=False) from None
        error.add_note(text)


def _excuse(error: BaseException | None) -> str:
    if isinstance(error, pytest.skip.Exception | pytest.xfail.Exception):
        return error.msg or "skipped"
    return ""


def _failure(error: BaseException) -> CallError:
    """With the user's frames alone."""
    frames = [
        frame
        for frame in traceback.extract_tb(error.__traceback__)
        if users_file({"__file__": frame.filename})
    ]
    message = f"{type(error).__name__}: {error}".removesuffix(": ")
    return CallError(message, traceback="".join(traceback.format_list(frames)))
