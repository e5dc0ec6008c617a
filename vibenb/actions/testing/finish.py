"""At a session's end: one run in the store, from what its suites wrote there and its tests wrote to their parts."""

import contextlib
import dataclasses
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from msgspec.structs import replace

from vibenb.actions.goldens.bless import bless_all
from vibenb.actions.goldens.editing import Edited
from vibenb.actions.project import homes
from vibenb.actions.run.record import record
from vibenb.actions.runs import stored_runs
from vibenb.actions.testing.session import Session
from vibenb.actions.testing.trials import will_be_blessed
from vibenb.engine import reopen, rule_paths, summary
from vibenb.engine.results import CaseResult, RunResult, SuiteResult
from vibenb.memory import bulk
from vibenb.store import ids, runs
from vibenb.store.case_records import Recording
from vibenb.store.git import head_at
from vibenb.store.record_folder import RecordFolder, name_among
from vibenb.store.records import Call, CaseInfo, CheckInfo, Data, End, Judged, Problem, Sample, SuiteInfo
from vibenb.store.root import Store
from vibenb.values import digest

_Place = tuple[Path, int, int]
"""A file, a part in it, and a case in that."""


@dataclass
class _Gathered:
    """One suite, from all the files that have some of it."""

    info: SuiteInfo
    store: Store
    checks: dict[str, tuple[int, CheckInfo]] = field(default_factory=dict)
    cases: dict[str, tuple[CaseInfo, list[_Place]]] = field(default_factory=dict)
    """A test that is run again, or a fixture that each process sets up, has several places. The last one holds."""


def is_tests(suite: SuiteInfo) -> bool:
    return suite.file.endswith(".py")


@bulk()
def finish(
    session: Session, problems: Sequence[str], *, cut_short: bool, interrupted: bool
) -> tuple[RunResult, Edited] | None:
    """None if no test or suite left anything."""
    parts = session.parts()
    for store in session.stores():
        if (path := runs.path_of(store, session.header.id)).exists():
            parts.append((store, path.replace(path.with_name(f".{path.stem}.tmp"))))
    troubles = [Problem(suite="", message=message) for message in problems]
    suites = _gather(parts, troubles)
    for each in suites:
        if is_tests(each.info):
            each.info.filtered = cut_short or not session.ran_whole(each.store.root / each.info.file)
    stores = list(dict.fromkeys(store for store, _ in parts if any(each.store == store for each in suites)))
    if stores:
        head = head_at(stores[0].root)
        picked = {each.info.id: list(each.cases) for each in suites if each.info.filtered}
        header = replace(
            session.header,
            suites=[each.info.id for each in suites],
            selection={"picked": picked} if picked else {},
            options=session.options.lasting,
            commit=head.commit,
            branch=head.branch,
        )
        for store in stores:
            _write(runs.create(store, header), [each for each in suites if each.store == store])
    for _, path in parts:
        runs.remove(path)
    if not stores:
        return None

    run = stored_runs.read(stores, session.header.id)
    reopen.refresh(run)
    tests = [suite for suite in run.suites if is_tests(suite.info)]
    for suite in tests:
        homes.follow(suite.store, suite.id, suite.store.root / suite.info.file)
        troubles += [Problem(suite=suite.id, message=m, exit_code=2) for m in rule_paths.after_joining(suite)]
        suite.gone = _gone(suite)
    run.problems = list({(each.suite, each.message): each for each in troubles}.values())
    run.end = End(seconds=round((ids.now() - session.started).total_seconds(), 3), interrupted=interrupted)
    for store in stores:
        runs.append(runs.path_of(store, run.id), [*run.problems, run.end])
    if session.options.record:
        record(dataclasses.replace(run, suites=[_to_record(suite) for suite in run.suites]))
    edited = Edited()
    if session.bless and not interrupted:
        edited = bless_all(
            run, [(suite, case) for suite in tests for case in suite.cases if will_be_blessed(case)]
        )
    if not interrupted:
        summary.remember(run)
    return run, edited


def _gather(parts: Sequence[tuple[Store, Path]], problems: list[Problem]) -> list[_Gathered]:
    suites: dict[tuple[Store, str], _Gathered] = {}
    for store, path in parts:
        infos: dict[int, SuiteInfo] = {}
        cases: dict[int, list[tuple[CaseInfo, int]]] = {}
        for line in runs.read_lines(path):
            if isinstance(line, SuiteInfo):
                infos[line.part] = line
            elif isinstance(line, CaseInfo):
                cases.setdefault(line.part, []).append((line, len(cases[line.part])))
            elif isinstance(line, Sample) and is_tests(infos[line.part]):
                # A test's sample follows its case. Tests that left nothing make gaps in the numbers.
                cases[line.part][-1] = cases[line.part][-1][0], line.case
            elif isinstance(line, Data) and line.part in infos:
                infos[line.part].sources |= line.sources
            elif isinstance(line, Problem):
                problems.append(line)
        for part, info in infos.items():
            whole = suites.setdefault((store, info.id), _Gathered(info, store))
            numbers = [whole.checks.setdefault(digest(c), (len(whole.checks), c))[0] for c in info.checks]
            for case, index in cases.get(part, ()):
                case.checks = tuple(numbers[number] for number in case.checks)
                _, earlier = whole.cases.get(case.id, (case, []))
                whole.cases[case.id] = case, [*earlier, (path, part, index)]
    gathered = sorted(suites.values(), key=lambda each: each.info.id if is_tests(each.info) else "")
    for number, whole in enumerate(gathered):
        whole.info.part, whole.info.checks = number, [check for _, check in whole.checks.values()]
        if is_tests(whole.info):  # In one order, however the tests were dealt out.
            whole.cases = dict(sorted(whole.cases.items(), key=lambda item: item[1][0].title or item[0]))
    return gathered


def _write(path: Path, suites: Sequence[_Gathered]) -> None:
    moves: dict[_Place, tuple[int, int, bool]] = {}
    with contextlib.closing(runs.Writer(path)) as writer:
        for whole in suites:
            part = whole.info.part
            writer.add_all([whole.info, *(replace(case, part=part) for case, _ in whole.cases.values())])
            for index, (_, places) in enumerate(whole.cases.values()):
                moves |= {place: (part, index, place == places[-1]) for place in places}
        for file in dict.fromkeys(file for file, *_ in moves):
            for line in runs.read_lines(file, bodies=True):
                if isinstance(line, Call | Judged) and (move := moves.get((file, line.part, line.case))):
                    line.part, line.case, holds = move
                    if holds:
                        writer.add(line)
                    elif isinstance(line, Call) and line.spent != 0:  # It was paid for all the same.
                        answer = replace(line.answer, body=None)
                        writer.add(Call(part=line.part, case=line.case, repeat=0, key="again", answer=answer))


def _to_record(suite: SuiteResult) -> SuiteResult:
    """A test that calls nothing needs no file in git."""
    if not is_tests(suite.info):
        return suite
    recorded = set(RecordFolder(suite.store, Recording, suite.id).names())
    judged = {call.case for call in suite.judge_calls}
    cases = [
        case
        if index in judged or name_among(case.id, recorded) or suite.body(case.samples[0]).trace
        else CaseResult(case.info)
        for index, case in enumerate(suite.cases)
    ]
    return dataclasses.replace(suite, cases=cases)


def _gone(suite: SuiteResult) -> list[str]:
    """A test that failed may not have come to all its comparisons."""
    if suite.info.filtered:
        return []
    failed = {case.id.partition("-")[0] for case in suite.cases if case.status != "passed"}
    gone = homes.gone_goldens(suite.store, suite.id, (case.id for case in suite.cases), [], function=False)
    return [case for case in gone if case.partition("-")[0] not in failed]
