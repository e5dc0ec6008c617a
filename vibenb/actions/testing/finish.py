"""At a session's end: one run in the store, from what its suites wrote there and its tests wrote to their parts."""

import dataclasses
from collections.abc import Sequence
from pathlib import Path

from msgspec.structs import replace

from vibenb.actions.goldens.bless import bless_all
from vibenb.actions.goldens.editing import Edited
from vibenb.actions.project import homes
from vibenb.actions.run.join import Gathered, write_joined
from vibenb.actions.run.record import record
from vibenb.actions.testing.session import Session
from vibenb.actions.testing.trials import will_be_blessed
from vibenb.engine import reopen, rule_paths, summary
from vibenb.engine.results import CaseResult, RunResult, SuiteResult
from vibenb.memory import bulk
from vibenb.store import ids, runs
from vibenb.store.case_records import Recording
from vibenb.store.git import head_at
from vibenb.store.record_folder import RecordFolder, name_among
from vibenb.store.records import Body, CaseInfo, Data, End, Header, Problem, Sample, SuiteInfo
from vibenb.store.root import Store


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
        if each.info.is_tests:
            each.info.filtered = cut_short or not session.ran_whole(each.store.root / each.info.file)
    stores = list(dict.fromkeys(store for store, _ in parts if any(each.store == store for each in suites)))
    run = write_joined(_header(session, stores[0], suites), stores, suites) if stores else None
    for _, path in parts:
        runs.remove(path)
    if run is None:
        return None
    reopen.refresh(run)
    tests = [suite for suite in run.suites if suite.info.is_tests]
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


def _header(session: Session, store: Store, suites: Sequence[Gathered]) -> Header:
    head = head_at(store.root)
    picked = {each.info.id: list(each.cases) for each in suites if each.info.filtered}
    return replace(
        session.header,
        suites=[each.info.id for each in suites],
        selection={"picked": picked} if picked else {},
        options=session.options.lasting,
        commit=head.commit,
        branch=head.branch,
    )


def _gather(parts: Sequence[tuple[Store, Path]], problems: list[Problem]) -> list[Gathered]:
    suites: dict[tuple[Store, str], Gathered] = {}
    for store, path in parts:
        infos: dict[int, SuiteInfo] = {}
        cases: dict[int, list[tuple[int, CaseInfo]]] = {}
        for line in runs.read_lines(path):
            if isinstance(line, SuiteInfo):
                infos[line.part] = line
            elif isinstance(line, CaseInfo):
                cases.setdefault(line.part, []).append((len(cases[line.part]), line))
            elif isinstance(line, Sample) and infos[line.part].is_tests:
                # A test's sample follows its case. Tests that left nothing make gaps in the numbers.
                cases[line.part][-1] = line.case, cases[line.part][-1][1]
            elif isinstance(line, Data) and line.part in infos:
                infos[line.part].sources |= line.sources
            elif isinstance(line, Problem):
                problems.append(line)
        for part, info in infos.items():
            suites.setdefault((store, info.id), Gathered(info, store)).add(path, info, cases.get(part, ()))
    for whole in (each for each in suites.values() if each.info.is_tests):
        # In one order, however the tests were dealt out.
        whole.cases = dict(sorted(whole.cases.items(), key=lambda item: item[1][0].title or item[0]))
    return sorted(suites.values(), key=lambda each: each.info.id if each.info.is_tests else "")


def _to_record(suite: SuiteResult) -> SuiteResult:
    """A test that calls nothing needs no file in git."""
    if not suite.info.is_tests:
        return suite
    recorded = set(RecordFolder(suite.store, Recording, suite.id).names())
    judged = {call.case for call in suite.judge_calls}
    cases = [
        case
        if index in judged or name_among(case.id, recorded) or _has_events(suite.body(case.samples[0]))
        else CaseResult(case.info)
        for index, case in enumerate(suite.cases)
    ]
    return dataclasses.replace(suite, cases=cases)


def _has_events(body: Body) -> bool:
    return bool(body.trace and (body.trace.calls or body.trace.steps))


def _gone(suite: SuiteResult) -> list[str]:
    """A test that failed may not have come to all its comparisons."""
    if suite.info.filtered:
        return []
    failed = {case.id.partition("-")[0] for case in suite.cases if case.status != "passed"}
    gone = homes.gone_goldens(suite.store, suite.id, (case.id for case in suite.cases), [], function=False)
    return [case for case in gone if case.partition("-")[0] not in failed]
