"""`pytest --vibenb`: the project's suites as collectors, and their cases as items."""

import contextlib
from collections.abc import Generator, Iterator
from pathlib import Path
from typing import Any

import pytest

from vibenb.actions.project import homes
from vibenb.actions.project.project import Project
from vibenb.actions.run import spending
from vibenb.actions.testing import suites
from vibenb.actions.testing.session import Session
from vibenb.actions.testing.trials import in_pytests_words
from vibenb.engine.results import RunResult
from vibenb.errors import UsageError, VibenbError
from vibenb.importers import sources
from vibenb.reports.runs import item_report, run_report
from vibenb.reports.runs.item_report import ItemResult
from vibenb.spec.definition import Definition

_WHOLE = "(suite)"
_Verdicts = dict[str, ItemResult]


class SuiteFile(pytest.File):
    def __init__(self, *, run: Session, definitions: list[Definition], **node: Any) -> None:
        super().__init__(**node)
        self._run, self._definitions = run, definitions

    def collect(self) -> Iterator["SuiteNode"]:
        for definition in self._definitions:
            yield SuiteNode.from_parent(self, name=definition.id, run=self._run, definition=definition)


class SuiteNode(pytest.Collector):
    def __init__(self, *, run: Session, definition: Definition, **node: Any) -> None:
        super().__init__(**node)
        self._run, self.definition, self.size = run, definition, 0

    def collect(self) -> Iterator["CaseItem"]:
        try:
            cases = suites.list_cases(self._run, self.definition)
        except VibenbError as error:
            raise self.CollectError(str(error)) from None
        self.size, spec = len(cases), self.definition.spec
        for case, tags in cases.items():
            item = CaseItem.from_parent(self, name=case, suite=self, case=case)
            item.extra_keyword_matches.update(tags)
            yield item
        if spec.gate or spec.runs == "auto" or not cases:
            yield CaseItem.from_parent(self, name=_WHOLE, suite=self, case=None)


class CaseItem(pytest.Item):
    """With no `case`, it stands for the suite as a whole."""

    def __init__(self, *, suite: SuiteNode, case: str | None, **node: Any) -> None:
        super().__init__(**node)
        self.suite, self.case = suite, case
        self.verdict = ItemResult("failed", "It was not run.")

    def runtest(self) -> None:
        outcome, text = self.verdict.outcome, self.verdict.text
        if outcome == "failed":
            pytest.fail(text, pytrace=False)
        if outcome != "passed":
            (pytest.xfail if outcome == "xfailed" else pytest.skip)(text)

    def reportinfo(self) -> tuple[Path, int, str]:
        return self.path, 0, f"{self.suite.name}/{self.name}"


class SuiteHooks:
    def __init__(self, config: pytest.Config, session: Session) -> None:
        self._session, self._folder = session, config.invocation_params.dir
        self._items: list[CaseItem] = []
        self._verdicts: _Verdicts | None = None
        selects = any(config.getoption(each) for each in ("keyword", "markexpr", "deselect"))
        self._leaves_out = selects and not any(config.getoption(each, False) for each in ("lf", "stepwise"))
        """Whether it was the user who left cases out. Else a suite's own item runs them all."""
        paths = suites.paths_among(config.args, self._folder)
        project, found = Project(self._folder, paths), []
        named = config.args_source == pytest.Config.ArgsSource.ARGS
        if named and paths and any(project.survey):
            found = homes.all_suites(project)
        # `addopts` gives the flag for any test file.
        elif not named or "--vibenb" in config.invocation_params.args:
            found = homes.all_suites(Project(self._folder))
        if message := sources.ignored_baseline(self._folder, found):
            raise UsageError(message)
        self._files: dict[Path | None, list[Definition]] = {}
        for definition in found:
            self._files.setdefault(definition.file, []).append(definition)
        for file in filter(None, self._files):
            if not any(file.is_relative_to(path.resolve()) for path in paths):
                config.args.append(str(file))

    def pytest_collect_file(self, file_path: Path, parent: pytest.Collector) -> SuiteFile | None:
        if file_path.suffix == ".py" or not (definitions := self._files.get(file_path.resolve())):
            return None
        return SuiteFile.from_parent(parent, path=file_path, run=self._session, definitions=definitions)

    def pytest_collection_finish(self, session: pytest.Session) -> None:
        items = (item for item in session.items if isinstance(item, CaseItem))
        self._items = [item for item in items if not item.get_closest_marker("skip")]
        definitions = list({item.suite.definition for item in self._items})
        self._session.cap = spending.cap_of(definitions, self._session.options)

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_runtest_protocol(self, item: pytest.Item) -> Generator[None, object, object]:
        """All the suites run before the first of their items, and outside any limit on its time."""
        if isinstance(item, CaseItem) and not (
            item.config.option.setuponly or item.get_closest_marker("skip")
        ):
            if self._verdicts is None:
                try:
                    with contextlib.chdir(self._folder):
                        self._verdicts = self._session.once("verdicts", self._run, _Verdicts)
                except VibenbError as error:
                    self._verdicts = self._refused(error)
            item.verdict = self._verdicts.get(item.nodeid, item.verdict)
        return (yield)

    def _refused(self, error: VibenbError) -> _Verdicts:
        message = str(error).replace("--max-cost", "--vibenb-max-cost")
        return {item.nodeid: ItemResult("failed", message) for item in self._items}

    def _run(self) -> _Verdicts:
        by_suite: dict[SuiteNode, list[CaseItem]] = {}
        for item in self._items:
            by_suite.setdefault(item.suite, []).append(item)
        chosen = {}
        for node, items in by_suite.items():
            cases = [item.case for item in items if item.case is not None]
            is_whole = len(set(cases)) >= node.size or (len(cases) < len(items) and not self._leaves_out)
            chosen[node.definition] = [] if is_whole else cases
        try:
            run = suites.run_suites(self._session, chosen)
        except VibenbError as error:
            return self._refused(error)
        return {key: each for node, items in by_suite.items() for key, each in _verdicts(run, node, items)}


def _verdicts(run: RunResult, node: SuiteNode, items: list[CaseItem]) -> Iterator[tuple[str, ItemResult]]:
    suite = next((each for each in run.suites if each.id == node.definition.id), None)
    cases = {case.id: case for case in suite.cases} if suite else {}
    problems = "\n".join(each.message for each in run.problems if each.suite in ("", node.definition.id))
    unspoken = len(items) <= max(node.size, 1)  # Some of its cases have no item to speak for them.
    for item in items:
        if suite and item.case is None and unspoken and not suite.info.filtered:
            alone = RunResult(run.header, [suite], end=run.end)
            verdict = ItemResult("failed", run_report.plain(alone)) if alone.exit_code else ItemResult()
        elif suite and item.case is None:
            verdict = item_report.of_suite(suite)
        elif suite and item.case in cases:
            verdict = item_report.of_case(run, suite, cases[item.case])
        elif suite and not suite.info.filtered:
            verdict = ItemResult("skipped", "the suite made other cases when it ran, and they decide")
        else:
            verdict = ItemResult("failed", problems or "The suite no longer has this case.")
        if item is items[-1] and suite and any(each.suite == suite.id for each in run.problems):
            verdict = ItemResult("failed", f"{problems}\n{verdict.text}".strip())
        if "--resume" in verdict.text:
            verdict = ItemResult(verdict.outcome, in_pytests_words(verdict.text))
        yield item.nodeid, verdict
