"""Joining the run files of `run --shard I/N`, which must be exactly one whole run, into one verdict."""

import contextlib
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from vibenb.actions.project import homes
from vibenb.actions.project.homes import note_gone
from vibenb.actions.project.project import Project
from vibenb.actions.run.options import Selection
from vibenb.actions.runs import stored_runs
from vibenb.engine import reopen, rule_paths, summary
from vibenb.engine.reopen import read_run
from vibenb.engine.results import RunResult, SuiteResult
from vibenb.errors import UsageError
from vibenb.spec.files import missing, shown
from vibenb.store import ids, runs
from vibenb.store.git import head_at
from vibenb.store.records import Call, CaseInfo, CheckInfo, End, Header, Judged, Problem, Share, SuiteInfo
from vibenb.store.root import Store
from vibenb.values import Json, digest
from vibenb.wording import listed

_Origin = tuple[Path, int, int]
"""A file, a part in it, and a case in that."""


class _Shard(Struct):
    number: int
    count: int
    header: Header
    file: Path
    suites: list[SuiteResult]
    problems: list[Problem]
    seconds: float

    @property
    def selection(self) -> dict[str, Json]:
        return {key: value for key, value in self.header.selection.items() if key != "shard"}

    @property
    def setting(self) -> dict[str, Json]:
        """What all shards of one run have in common."""
        return {
            "numbers of shards": self.count,
            "commits": self.header.commit,
            "suites": self.header.suites,
            "selections": self.selection | ({"replay": True} if self.header.replay else {}),
        }


def _read_shards(store: Store, paths: Sequence[Path]) -> list[_Shard]:
    """In order, from 1 to N. A shard that was resumed gives way to the run that finished it."""
    headers = dict(_headers(paths))
    resumed = {header.resumes for header in headers.values()}
    shards: dict[int, _Shard] = {}
    for file, header in headers.items():
        if header.id not in resumed:
            _add(shards, _read(store, file))
    if not shards:
        raise UsageError(
            f"No shard's run file was found under {listed(repr(str(path)) for path in paths)}. "
            "Make them with: nbvibe run --shard I/N"
        )
    count = next(iter(shards.values())).count
    if absent := [f"{number}/{count}" for number in range(1, count + 1) if number not in shards]:
        raise UsageError(f"Missing shard {listed(absent)}. A verdict needs all {count}; run what is missing.")
    return [shards[number] for number in sorted(shards)]


def _headers(paths: Sequence[Path]) -> Iterator[tuple[Path, Header]]:
    for path in paths:
        if not path.exists():
            raise UsageError(missing(path))
        for file in sorted(path.rglob(f"*{runs.SUFFIX}")) if path.is_dir() else [path]:
            header = runs.read_header(file)
            if header.shard:
                yield file.resolve(), header
            elif file == path:
                raise UsageError(f"{shown(file)} is a whole run, not a shard. Leave it out.")


def _read(store: Store, file: Path) -> _Shard:
    run = read_run(store, file)
    assert run.header.shard is not None
    number, count = run.header.shard
    if run.end is None or run.interrupted:
        raise UsageError(
            f"Shard {number}/{count} in {shown(file)} did not finish. "
            f"Run it again, or finish it where it ran with: nbvibe run --resume {run.id}"
        )
    return _Shard(number, count, run.header, file, run.suites, run.problems, run.end.seconds)


def _add(shards: dict[int, _Shard], shard: _Shard) -> None:
    first = next(iter(shards.values()), shard)
    for what, ours in shard.setting.items():
        if ours != (theirs := first.setting[what]):
            raise UsageError(
                f"{shown(first.file)} and {shown(shard.file)} are of different {what}: "
                f"{theirs or 'none'} and {ours or 'none'}. Give the shards of one run."
            )
    known = shards.setdefault(shard.number, shard)
    if known is shard:
        return
    # One shard writes a file to each store that it touches.
    if known.header.id != shard.header.id or {s.id for s in known.suites} & {s.id for s in shard.suites}:
        raise UsageError(
            f"Shard {shard.number}/{shard.count} is there twice: {shown(known.file)} and {shown(shard.file)}. "
            "Leave one out."
        )
    known.suites += shard.suites


class Gathered(Struct):
    """One suite, from all the run files that have some of it."""

    info: SuiteInfo
    store: Store
    checks: dict[str, tuple[int, CheckInfo]] = {}
    cases: dict[str, tuple[CaseInfo, list[_Origin]]] = {}
    """A test that is run again, or a fixture that each process sets up, has several origins. The last one holds."""

    def add(self, file: Path, info: SuiteInfo, cases: Iterable[tuple[int, CaseInfo]]) -> None:
        """`cases` are those of the file's part, each with its number there."""
        numbers = [self.checks.setdefault(digest(each), (len(self.checks), each))[0] for each in info.checks]
        for index, case in cases:
            case.checks = tuple(numbers[number] for number in case.checks)
            _, earlier = self.cases.get(case.id, (case, []))
            self.cases[case.id] = case, [*earlier, (file, info.part, index)]


def join(project: Project, paths: Sequence[Path], baseline: Path | None, *, approving: bool) -> RunResult:
    """Joining the same shards again replaces the run, so that it is in history once."""
    shards = _read_shards(project.stores[0], paths)
    header = _header(shards)
    if header.selection.get("approving") and not approving:
        raise UsageError("These shards were sampled for a baseline. Join them with --write-baseline.")
    known = {definition.id: definition for definition in project.suites()}
    if set(known) <= set(header.suites) and homes.is_whole(Selection.of(header)):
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
    wholes = list(_gather(project, header, shards, gaps_explained=bool(problems)))
    if not wholes and not problems:
        raise UsageError("Every shard is empty, so nothing was checked. Check the spelling of --tag.")
    stores = list(dict.fromkeys(map(project.store_of, header.suites)))
    run = write_joined(header, stores, wholes)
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


def _header(shards: Sequence[_Shard]) -> Header:
    last = max((shard.header for shard in shards), key=lambda header: header.id)
    # `j` sorts after any hex digit, so the joined run is later than its shards.
    run_id = ids.new_id(last.started, f"j{digest([shard.header.id for shard in shards])[:3]}")
    return replace(last, id=run_id, selection=shards[0].selection, resumes="")


def _gather(
    project: Project, header: Header, shards: Sequence[_Shard], *, gaps_explained: bool
) -> Iterator[Gathered]:
    by_suite: dict[tuple[str, str], list[tuple[SuiteResult, Share]]] = {}
    for part in (part for shard in shards for part in shard.suites):
        assert part.info.share is not None
        by_suite.setdefault((part.id, part.info.variant), []).append((part, part.info.share))
    for key in sorted(by_suite, key=lambda key: header.suites.index(key[0])):
        shares = by_suite[key]
        places = sorted(place for _, share in shares for place in share.places)
        first = shares[0][1]
        complete = places == list(range(first.cases))
        if any(share.suite != first.suite for _, share in shares) or not (complete or gaps_explained):
            raise UsageError(
                f"The shards ran different versions of the suite {key[0]!r}: its cases, checks or target differ. "
                "Run them all again from one commit."
            )
        info = replace(shares[0][0].info, share=None, filtered=first.filtered or not complete)
        whole, place_of = Gathered(info, project.store_of(info.id)), dict[str, int]()
        for part, share in shares:
            whole.add(part.path, part.info, enumerate(case.info for case in part.cases))
            place_of.update(zip((case.id for case in part.cases), share.places, strict=True))
        whole.cases = dict(sorted(whole.cases.items(), key=lambda item: place_of[item[0]]))
        yield whole


def write_joined(header: Header, stores: Sequence[Store], suites: Sequence[Gathered]) -> RunResult:
    """Store the suites as one run, and read that back. It has no verdicts and no end yet."""
    for number, whole in enumerate(suites):
        whole.info.part, whole.info.checks = number, [check for _, check in whole.checks.values()]
    for store in stores:
        _write(runs.create(store, header), [each for each in suites if each.store == store])
    return stored_runs.read(stores, header.id)


def _write(path: Path, suites: Sequence[Gathered]) -> None:
    """A line at a time, as the outputs together may not fit in memory."""
    moves: dict[_Origin, tuple[int, int, bool]] = {}
    with contextlib.closing(runs.Writer(path)) as writer:
        for whole in suites:
            part = whole.info.part
            writer.add_all([whole.info, *(replace(case, part=part) for case, _ in whole.cases.values())])
            for index, (_, origins) in enumerate(whole.cases.values()):
                moves |= {origin: (part, index, origin == origins[-1]) for origin in origins}
        for file in dict.fromkeys(file for file, *_ in moves):
            for line in runs.read_lines(file, bodies=True):
                if isinstance(line, Call | Judged) and (move := moves.get((file, line.part, line.case))):
                    line.part, line.case, holds = move
                    if holds:
                        writer.add(line)
                    elif isinstance(line, Call) and line.spent != 0:  # It was paid for all the same.
                        answer = replace(line.answer, body=None)
                        writer.add(Call(part=line.part, case=line.case, repeat=0, key="again", answer=answer))
