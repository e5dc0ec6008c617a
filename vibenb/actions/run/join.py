"""Joining the run files of `run --shard I/N` into one run, with one verdict."""

import contextlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import msgspec
from msgspec.structs import replace

from vibenb.actions.goldens.gone import note_gone
from vibenb.actions.project import homes
from vibenb.actions.project.project import Project
from vibenb.actions.run.options import Selection
from vibenb.actions.run.shards import Shard, read_shards
from vibenb.actions.runs import stored_runs
from vibenb.engine import reopen, rule_paths, summary
from vibenb.engine.results import RunResult, SuiteResult
from vibenb.errors import UsageError
from vibenb.store import ids, runs
from vibenb.store.git import head_at
from vibenb.store.records import Call, CaseInfo, CheckInfo, End, Header, Judged, Problem, Share, SuiteInfo
from vibenb.values import digest


@dataclass
class _Whole:
    """One suite, gathered from its shares."""

    info: SuiteInfo
    cases: list[CaseInfo]
    places: dict[tuple[Path, int], list[int]] = field(default_factory=dict)
    """Where the cases of each file's part now are."""


def join(project: Project, paths: Sequence[Path], baseline: Path | None, *, approving: bool) -> RunResult:
    """Joining the same shards again replaces the run, so that it is in history once."""
    shards = read_shards(project.stores[0], paths)
    header = _header(shards)
    if header.selection.get("approving") and not approving:
        raise UsageError("These shards were sampled for a baseline. Join them with --write-baseline.")
    known = {definition.id: definition for definition in project.suites()}
    if set(known) <= set(header.suites) and homes.is_whole(msgspec.convert(header.selection, Selection)):
        homes.all_suites(project, baseline)  # Refuses if a suite is gone.
    if absent := [name for name in header.suites if name not in known]:
        raise UsageError(
            f"The shards ran the suite {absent[0]!r}, which is not here. Join them in a checkout of the same commit, "
            "as the verdict needs its goldens and baseline, and name the same suite files with -c."
        )
    if header.commit and (here := head_at(known[header.suites[0]].folder).commit) not in ("", header.commit):
        raise UsageError(
            f"The shards ran commit {header.commit} and this checkout is at {here}, so their verdict is not its own. "
            "Check out that commit, or run the shards again."
        )
    problems = {(each.suite, each.message): each for shard in shards for each in shard.problems}
    wholes = list(_gather(header, shards, gaps_explained=bool(problems)))
    if not wholes and not problems:
        raise UsageError("Every shard is empty, so nothing was checked. Check the spelling of --tag.")
    stores = list(dict.fromkeys(map(project.store_of, header.suites)))
    for store in stores:
        _write(runs.create(store, header), [w for w in wholes if project.store_of(w.info.id) == store])
    run = stored_runs.read(stores, header.id)
    run.baseline_file, run.problems = baseline, list(problems.values())
    reopen.refresh(run)
    for suite in run.suites:
        run.problems += [
            Problem(suite=suite.id, message=m, exit_code=2) for m in rule_paths.after_joining(suite)
        ]
    note_gone(run)
    run.end = End(seconds=max(shard.seconds for shard in shards))
    for store in stores:
        runs.append(runs.path_of(store, run.id), [*run.problems, run.end])
    summary.remember(run)
    return run


def _header(shards: Sequence[Shard]) -> Header:
    last = max((shard.header for shard in shards), key=lambda header: header.id)
    # `j` sorts after any hex digit, so the joined run is later than its shards.
    run_id = ids.new_id(last.started, f"j{digest([shard.header.id for shard in shards])[:3]}")
    return replace(last, id=run_id, selection=shards[0].selection, resumes="")


def _gather(header: Header, shards: Sequence[Shard], *, gaps_explained: bool) -> Iterator[_Whole]:
    by_suite: dict[tuple[str, str], list[tuple[SuiteResult, Share]]] = {}
    for part in (part for shard in shards for part in shard.suites):
        assert part.info.share is not None
        by_suite.setdefault((part.id, part.info.variant), []).append((part, part.info.share))
    for number, key in enumerate(sorted(by_suite, key=lambda key: header.suites.index(key[0]))):
        shares = by_suite[key]
        places = sorted(place for _, share in shares for place in share.places)
        first = shares[0][1]
        complete = places == list(range(first.cases))
        if any(share.suite != first.suite for _, share in shares) or not (complete or gaps_explained):
            raise UsageError(
                f"The shards ran different versions of the suite {key[0]!r}: its cases, checks or target differ. "
                "Run them all again from one commit."
            )
        yield _whole(number, shares, places, filtered=first.filtered or not complete)


def _whole(
    number: int, shares: list[tuple[SuiteResult, Share]], places: list[int], *, filtered: bool
) -> _Whole:
    index_of = {place: index for index, place in enumerate(places)}
    checks: dict[str, tuple[int, CheckInfo]] = {}
    cases: dict[int, CaseInfo] = {}
    whole = _Whole(replace(shares[0][0].info, part=number, share=None, filtered=filtered), [])
    for part, share in shares:
        renumbered = [checks.setdefault(digest(info), (len(checks), info))[0] for info in part.info.checks]
        indexes = whole.places[part.path, part.info.part] = [index_of[place] for place in share.places]
        for index, case in zip(indexes, part.cases, strict=True):
            cases[index] = replace(
                case.info, part=number, checks=tuple(renumbered[n] for n in case.info.checks)
            )
    whole.info.checks = [info for _, info in checks.values()]
    whole.cases = [cases[index] for index in range(len(cases))]
    return whole


def _write(path: Path, wholes: Sequence[_Whole]) -> None:
    """A line at a time, as the outputs together may not fit in memory."""
    moves = {
        source: (whole.info.part, indexes) for whole in wholes for source, indexes in whole.places.items()
    }
    with contextlib.closing(runs.Writer(path)) as writer:
        writer.add_all(line for whole in wholes for line in [whole.info, *whole.cases])
        for file in dict.fromkeys(file for file, _ in moves):
            for line in runs.read_lines(file, bodies=True):
                if isinstance(line, Call | Judged) and (move := moves.get((file, line.part))):
                    line.part, line.case = move[0], move[1][line.case]
                    writer.add(line)
