"""Finding the run files of a sharded run, and refusing a set that is not exactly one whole run."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from vibenb.engine.reopen import read_run
from vibenb.engine.results import SuiteResult
from vibenb.errors import UsageError
from vibenb.spec.files import missing, shown
from vibenb.store import runs
from vibenb.store.records import Header, Problem
from vibenb.store.root import Store
from vibenb.values import Json
from vibenb.wording import listed


@dataclass
class Shard:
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


def read_shards(store: Store, paths: Sequence[Path]) -> list[Shard]:
    """In order, from 1 to N. A shard that was resumed gives way to the run that finished it."""
    headers = dict(_headers(paths))
    resumed = {header.resumes for header in headers.values()}
    shards: dict[int, Shard] = {}
    for file, header in headers.items():
        if header.id not in resumed:
            _add(shards, _read(store, file, header))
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


def _read(store: Store, file: Path, header: Header) -> Shard:
    assert header.shard is not None
    (number, count), run = header.shard, read_run(store, file)
    if run.end is None or run.interrupted:
        raise UsageError(
            f"Shard {number}/{count} in {shown(file)} did not finish. "
            f"Run it again, or finish it where it ran with: nbvibe run --resume {run.id}"
        )
    return Shard(number, count, header, file, run.suites, run.problems, run.end.seconds)


def _add(shards: dict[int, Shard], shard: Shard) -> None:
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
