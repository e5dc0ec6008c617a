"""A test as the engine sees it: its file is a suite, and each of its comparisons is a case with one sample."""

import contextlib
import itertools
import re
import time
from collections.abc import Iterable, Mapping
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any

from vibenb import checks
from vibenb.actions.goldens.bless import bulk_obstacle
from vibenb.actions.testing.session import Session
from vibenb.engine.answer_cache import AnswerCache
from vibenb.engine.caller import Caller, keep_output
from vibenb.engine.data_files import DataFiles
from vibenb.engine.judging import judge
from vibenb.engine.planning import suite_info
from vibenb.engine.planning.deciders import Deciders
from vibenb.engine.planning.plan import Plan
from vibenb.engine.results import CaseResult, SuiteResult
from vibenb.engine.sources import file_digest
from vibenb.engine.tasks import block_on
from vibenb.engine.verdicts import decide
from vibenb.errors import CallError, SuiteError, UsageError
from vibenb.spec.checks import Check
from vibenb.spec.definition import from_python
from vibenb.spec.resolve import resolve
from vibenb.spec.resolved import Case
from vibenb.spec.user_code.digests import Reach
from vibenb.store import baselines, journal
from vibenb.store.records import Answer, Body, Sample, Target, Trace
from vibenb.tracing import listening, scopes
from vibenb.values import ABSENT, Json, digest, to_json
from vibenb.wording import count, listed

KEYS = ("ignore_in_requests", "meaning", "prices", "diff_schema")
"""The keys of a suite that a test may set."""
_PASSED = "passed"
"""The answer of a test or fixture that calls a model and compares nothing."""
_PRICES = r"@pytest.mark.vibenb(prices={\1: {'input': 0.1, 'output': 0.5}})"
_NOT_MADE = (
    "The test has a golden for this comparison, but no longer makes it. "
    "If that is right, remove the golden with: pytest --vibenb-bless"
)
_NOT_REACHED = "The test stopped at a difference, before {}. Run it again once that is settled."
_numbers = itertools.count()


def in_pytests_words(message: str) -> str:
    """The engine's advice speaks of suites, and of commands that run no test."""
    message = re.sub(r", or finish this run with: nbvibe run --resume.*", " with --vibenb-max-cost.", message)
    message = re.sub(r"^Suite\(.*?\)(, (expect\.0\.|cases_from)?|: )", "", message).removeprefix(": ")
    message = re.sub(
        r"Give the suite `meaning.*", 'Mark the test: @pytest.mark.vibenb(meaning="local")', message
    )
    message = re.sub(r"`prices: \{(.*): \{input.*", _PRICES, message)
    return message.replace("nbvibe run --record", "pytest --vibenb-record")


def case_of(
    name: str, label: str, parameters: Mapping[str, object], root: Path
) -> tuple[str, dict[str, Json]]:
    """A test's case id and own data. `label` is pytest's id of the parameters, which often spells out an input."""
    if not parameters:
        return name, {}

    def portable(value: Json) -> Json:
        if isinstance(value, dict):
            return {key: portable(item) for key, item in value.items()}
        if isinstance(value, list):
            return list(map(portable, value))
        return value.replace(f"{root.as_posix()}/", "") if isinstance(value, str) else value

    variables, label = {}, portable(to_json(label))
    for key, value in parameters.items():
        try:
            variables[key] = portable(to_json(value))
        except ValueError:
            variables[key] = f"<{getattr(value, '__name__', type(value).__name__)}>"
        else:  # pytest numbers what it cannot spell, and a new row would shift the numbers.
            label = re.sub(rf"(?<![^-]){re.escape(key)}\d+(?![^-])", digest(variables[key]), label)
    return f"{name}.{digest(label)[:10]}", {"variables": variables}


class _OpenPlan(Plan):
    """Its cases and checks become known only as the tests run."""

    def add(self, case: Case) -> int:
        self.cases.append(case)
        self.infos.append(suite_info.describe_case(self, case, (), False))
        return len(self.cases) - 1

    def hold_to(self, index: int, check: Check) -> None:
        case = self.cases[index] = self._deciders.assign(replace(self.cases[index], checks=(check,)))
        self.infos[index].checks = self._numbers_of(case)
        if len(self.checks) > len(self.info.checks):
            self.info.checks = suite_info.describe_suite(self, "", None, filtered=True).checks

    @cached_property
    def _deciders(self) -> Deciders:
        return Deciders(self.resolved, self.references, has_judge=False, skipped=False)


class TestFile(Caller):
    """The tests of one file that set the same keys, in one process."""

    _reports_cost = False

    def __init__(
        self, session: Session, file: Path, keys: Mapping[str, Any], helpers: Iterable[Path]
    ) -> None:
        """`helpers` are files that shape its answers without being imported by it, such as conftest.py."""
        if unknown := keys.keys() - KEYS:
            raise UsageError(f"The `vibenb` mark has no key `{min(unknown)}`. There are: {', '.join(KEYS)}.")
        store = session.store_for(file)
        name = store.relative(file)
        suite = name.removesuffix(".py").replace("/", ".")
        resolved = resolve(from_python(suite, file.parent, function=object, **keys), namespace={})
        self.open_plan = plan = _OpenPlan(resolved, [], store, variant="", filtered=True, judge=None)
        plan.info.part, plan.info.file, plan.info.target = next(_numbers), name, Target(function=name)
        answers = AnswerCache(plan, reuse=False, replay=session.options.replay, run_id=session.header.id)
        self.session, self._code = session, [Reach(each) for each in (file, *helpers)]
        self._data = DataFiles(plan.info, store, session.root, self._code, ())
        self.path, self.writer = session.part_for(store)
        self.baseline = baselines.read(store, suite)
        self._checks: dict[str, Check] = {}
        self._described = 0
        super().__init__(plan, answers, session.budget, self.writer)
        session.closing.callback(self._close)

    def check(self, written: Mapping[str, Any]) -> Check:
        if (key := repr(written)) not in self._checks:
            folder = self.plan.definition.folder
            (spec,) = from_python(self.plan.info.id, folder, function=object, expect=[written]).spec.expect
            checks.build(spec, self.plan.resolved.lookup)  # The plan must never see one that it cannot build.
            self._checks[key] = spec
        return self._checks[key]

    def describe(self) -> None:
        """Write the suite's line, and again when it has more checks. The last one holds."""
        info, store = self.plan.info, self.plan.store
        if not self._described:
            reached = {each.resolve() for reach in self._code for each in reach.files}
            inside = sorted(each for each in reached if each.is_relative_to(store.root) and each.is_file())
            info.sources = {"files": {store.relative(each): file_digest(each, (), ()) for each in inside}}
            info.target.code = digest(info.sources)
        if self._described < len(info.checks):
            self._described = len(info.checks)
            self.writer.add(info)

    def capture(self, line: Sample) -> contextlib.AbstractContextManager[None]:
        return self._execution(line, "").capturing()

    def mask(self, line: Sample) -> None:
        self._prepare(line, None)

    def _close(self) -> None:
        self.writer.add_all(self._data.at_the_end())
        self.answers.cache.close()
        if "pool" in vars(self.plan):
            block_on(self.plan.aclose())


class Trial:
    """One test, or one fixture that tests share, from its start to its end. Its first case holds its trace."""

    def __init__(self, file: TestFile, name: str, title: str, own: dict[str, Json]) -> None:
        self._file, self._plan = file, file.open_plan
        self._case = Case(name, title, None, None, own.get("variables", {}), own, (), (), None, None)
        self.result = SuiteResult(self._plan.info, self._plan.store, file.path, baseline=file.baseline)
        self.result.header = file.session.header
        self.stopped = False
        """A comparison came out false, which is taken to be why the test raised."""
        self.refusal = False
        """One of its requests was refused, which is taken to be why."""
        self._first, self._started = self._line(self._case), time.perf_counter()
        self._hearing = contextlib.ExitStack()
        self._hearing.enter_context(file.capture(self._first))
        # An event loop or a thread that is older than the test has not inherited its scope.
        scope = scopes.current()
        self._hearing.enter_context(listening(scope.listener if scope else None, fallback=True))

    def compare(self, value: object, written: Mapping[str, Any]) -> bool:
        """Whether the test may go on. It may if there is no golden yet, so that one run gives all its answers."""
        case_result = self._judge(self._next_line(), value, written)
        sample = case_result.samples[0]
        goes_on = sample.passed is not False or (self._file.session.bless and not case_result.leaked)
        self.stopped |= not goes_on
        return goes_on

    def end(self, error: CallError | None, *, compares: bool, xfail: str = "", skipped: bool = False) -> None:
        """Store it, and draw its verdicts. `error` is what it raised, and `compares` whether it had to compare.

        `xfail` excuses what did not pass. If that is for having `skipped` the rest, what passed is no surprise.
        """
        first, cases = self._first, self.result.cases
        first.answer.seconds = round(time.perf_counter() - self._started, 4)
        try:
            self._hearing.close()
        except CallError as refusal:
            error, self.stopped, self.refusal = refusal, False, True
        assert first.answer.body is not None
        if not cases:
            if compares and not error:
                error = CallError(
                    "The test asks for `golden` and compares nothing. Write: assert output == golden"
                )
            if not (compares or self.refusal or (first.answer.body.trace or Trace()).calls):
                return
            written = {"type": "golden"} if compares else {"type": "contains", "value": _PASSED}
            self._judge(first, ABSENT if error else _PASSED, written)
        elif compares and self.stopped:
            if unreached := self._later_goldens():
                self._add_unjudged(_NOT_REACHED.format(count(len(unreached), "later comparison")))
        elif compares and not error:
            self._hold_to_its_goldens(bless=self._file.session.bless and not xfail)
        self._file.describe()
        for case in cases:
            (sample,) = case.samples
            case.info.xfail = "" if skipped and sample.passed and not error else xfail
            answer = sample.answer
            if error and not self.stopped:
                assert answer.body is not None
                answer.state, answer.detail = "error", in_pytests_words(str(error))
                answer.body.traceback, sample.judged, sample.current = error.traceback, None, None
            self._file.mask(sample.line)
            for line in filter(None, (case.info, sample.line, sample.judged)):
                self._file.writer.add(line)
        self._file.answers.cache.flush()
        decide(self.result, cases)

    def _hold_to_its_goldens(self, *, bless: bool) -> None:
        """A loop over a list that has lost its last items makes fewer comparisons, which all match."""
        goldens, suite = self._plan.references.goldens, self._plan.info.id
        if not (unused := self._later_goldens()):
            return
        if bless:
            removed = f"{suite}: {listed(unused)}"
            journal.commit(self._plan.store, f"Remove {removed}", [suite], map(goldens.remove, unused))
            self._file.session.say(f"Removed the goldens that are no longer compared, in {removed}")
        else:
            self._add_unjudged(_NOT_MADE)

    def _later_goldens(self) -> list[str]:
        """The ids of the test's goldens that come after the comparisons that it has made."""
        later = (f"{self._case.id}-{number}" for number in itertools.count(len(self.result.cases) + 1))
        return list(itertools.takewhile(lambda case: self._plan.references.goldens.read(case)[0], later))

    def _add_unjudged(self, why: str) -> None:
        self._judge(line := self._next_line(), ABSENT, {"type": "golden"})
        line.answer.state, line.answer.detail = "error", why

    def _next_line(self) -> Sample:
        case, number = self._case, len(self.result.cases) + 1
        if number == 1:
            return self._first
        return self._line(replace(case, id=f"{case.id}-{number}", label=f"{case.label}, comparison {number}"))

    def _line(self, case: Case) -> Sample:
        index, part = self._plan.add(case), self._plan.info.part
        self._plan.infos[index].part, self._plan.infos[index].listed = part, not case.own
        return Sample(part=part, case=index, repeat=0, answer=Answer(cost=0.0, body=Body()))

    def _judge(self, line: Sample, value: object, written: Mapping[str, Any]) -> CaseResult:
        file, body = self._file, line.answer.body
        assert body is not None
        try:
            self._plan.hold_to(line.case, file.check(written))
        except SuiteError as error:
            raise SuiteError(in_pytests_words(str(error))) from None
        case = CaseResult(self._plan.infos[line.case])
        sample = case.add(line)

        async def judging() -> None:
            sample.judged = sample.current = await judge(file, self.result, case, sample, body.output)

        if value is not ABSENT:
            keep_output(line.answer, value)
            file.mask(line)
            line.digest = digest(body.output)
            if self._plan.checks[case.info.checks[0]].decider:
                with listening(None):  # The judge's calls are counted already.
                    block_on(judging())
            else:
                next(judging().__await__(), None)  # It awaits nothing, so needs no loop.
        self.result.cases.append(case)
        return case


def will_be_blessed(case: CaseResult) -> bool:
    """Under --vibenb-bless."""
    differs = case.status in ("unreviewed", "failed") and case.checks[0].info.needs_golden
    return differs and not bulk_obstacle(case)
