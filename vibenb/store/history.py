"""A compact summary of each run: in git if the CLI added evidence, else beside this machine's run files.

A large run is packed, and names its cases by their places in a roster that runs share. No file is changed by a
later run, and a roster is named by its content, so branches do not conflict and no run is read with another's cases.
"""

import contextlib
import datetime as dt
import hashlib
import zlib
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path
from typing import Final, Literal, TypeVar

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from vibenb.errors import StoreError
from vibenb.store import files, ids
from vibenb.store.records import Door
from vibenb.store.root import Store
from vibenb.values import Json, digest

Status = Literal["failed", "regressed", "error", "unreviewed", "passed"]
Name = tuple[str, str]
"""A case's id and label, as in `CasePoint`."""
T = TypeVar("T")

_ROOM: Final = 8_000
"""The bytes that a run may spend on naming its cases before it takes a roster, or a new one."""
_MOST_NAMED: Final = 100


class Spread(Struct, omit_defaults=True):
    """Something that each case has for itself, such as its model."""

    values: str = ""
    """A digest of the values that occur, which a new case seldom changes."""
    owners: str = ""
    """A digest of which case has which."""
    names: list[str] = []
    """The values, where they are names of models."""


class Setup(Struct, omit_defaults=True, kw_only=True):
    """The rest of what can change a verdict. The keys are the words that history uses for an edit."""

    runs: str
    suite: dict[str, str] = {}
    """Digests that are the same whichever cases ran."""
    cases: dict[str, Spread] = {}
    sent: str = ""
    """A digest of the inputs with their templates filled."""


class MetricPoint(Struct, omit_defaults=True):
    unit: Literal["rate", "score", "seconds", "dollars"]
    value: float | None
    interval: tuple[float, float] | None = None
    spread: float | None = None
    floor: float | None = None
    status: Status | None = None
    """The gate's verdict on it."""


class SuiteSummary(Struct, omit_defaults=True, kw_only=True):
    id: str
    variant: str = ""
    filtered: bool = False
    target: str = ""
    code: str = ""
    prompt: str = ""
    """A digest; the text is in the details."""
    parameters: dict[str, Json] = {}
    variables: dict[str, Json] = {}
    digested: bool = False
    """`variables` holds digests of the values."""
    cases: dict[Status, int]
    known: dict[Status, int] = {}
    """Those among `cases` that failed as their `xfail` says."""
    checks: dict[Status, int]
    """Less those that an `xfail` excuses, which are in no pass rate."""
    unsettled_cases: int = 0
    unsettled_checks: int = 0
    """Those among the errors that only need more samples."""
    credit: float | None = None
    """The checks that passed, each counted by the share of its answers that did. Format 1 lacks it."""
    lapses: int = 0
    """Answers that failed or errored in cases that passed all the same."""
    regressed: bool = False
    """The suite as a whole dropped, under `runs: auto`."""
    passes: int
    judged: int
    """Samples with a verdict; `passes` of them passed every check. Reused answers are in neither."""
    reused: int = 0
    cost: float | None = None
    answer_cost: float | None = None
    """What an answer cost on average when it was made, whether or not this run paid for it."""
    latency: float | None = None
    """The median of the new answers, in seconds."""
    inputs: str = ""
    expect: str = ""
    goldens: str = ""
    """Digests of the cases, their checks and their goldens, to tell when each was edited. Empty is unknown."""
    setup: Setup | None = None
    """None for a run of format 1 or an imported one."""
    verdicts: str = ""
    """A digest of every check's status. Runs that share it need their details read only once."""
    served: dict[str, list[str]] = {}
    """For each model that was asked for, the versions that answered."""
    metrics: dict[str, MetricPoint] = {}
    """The gated metrics and the scores, by key."""
    verdict: Status | None = None
    """Only where a gate or a known failure may set it apart from the status of the worst case."""
    roster: str = ""
    """The list of cases that its packed details refer to."""

    @property
    def gate_missed(self) -> list[str]:
        return [key for key, each in self.metrics.items() if each.status in ("failed", "regressed")]

    @property
    def gate_incomplete(self) -> bool:
        return any(each.status == "error" for each in self.metrics.values())

    @property
    def dropped(self) -> bool:
        """It is red as a whole: by its gate or, with none, under `runs: auto`."""
        return bool(self.gate_missed) if self.gated else self.regressed

    @property
    def gated(self) -> bool:
        return any(each.status for each in self.metrics.values())


class Summary(files.Versioned, kw_only=True, omit_defaults=True):
    id: str
    started: dt.datetime
    door: Door
    approves: str = ""
    """For an approval, the id of the run that became the baseline. Its samples are counted in that run."""
    experiment: bool = False
    replay: bool = False
    commit: str = ""
    seconds: float = 0.0
    problems: int = 0
    """What went wrong outside any case, such as a notebook cell that raised."""
    suites: list[SuiteSummary]


class CheckPoint(Struct, array_like=True, omit_defaults=True, gc=False):
    key: str
    status: Status
    passes: int
    judged: int
    """Reused answers are left out of both counts."""
    answer: str = ""
    golden: str = ""
    """For a comparison that awaits review, the starts of the digests of its answer and of its blessed golden."""


class CasePoint(Struct, array_like=True, gc=False):
    id: str
    """`CaseInfo.stored_id`. Format 1 has made ids as they are."""
    label: str
    """The start of the label's digest, to find a case by its input without keeping the input."""
    status: Status
    checks: list[CheckPoint]


class Packed(Struct, omit_defaults=True):
    """A suite's cases. Each `bytes` is deflated JSON, with an item for each case."""

    outcomes: list[tuple[Status, list[CheckPoint]]]
    had: bytes
    """Which of the outcomes it had."""
    names: bytes
    """Its name, or how many places on in the roster that is."""
    ids: str
    """A digest of the ids, by which they are known again if the roster is lost."""
    troubled: dict[int, Name] = {}
    """By place, the first cases that did not pass, which even then are not lost."""


class Roster(files.Versioned, kw_only=True):
    cases: list[Name]


class SuiteDetails(Struct, omit_defaults=True):
    cases: list[CasePoint]
    prompt: str = ""
    unsettled: list[int] = []
    lapsed: list[int] = []
    """The places of the cases that are unsettled, and of those that passed though not on every answer."""
    unsettled_checks: list[tuple[int, str]] = []
    """The place of the case, and the check's key."""
    excused: list[int] = []
    """The places of the cases that failed without making the suite red."""
    packed: Packed | None = None
    """In a large run's file, this stands for `cases`."""


class CaseStatus(Struct, array_like=True, gc=False):
    id: str
    label: str
    status: Status


class SuiteStatuses(Struct):
    """The details without the checks, which take most of the time to read."""

    cases: list[CaseStatus]
    unsettled: list[int] = []
    lapsed: list[int] = []
    packed: Packed | None = None


def label_digest(label: str) -> str:
    return hashlib.blake2b(label.encode(), digest_size=4).hexdigest()


def digests(variables: dict[str, Json]) -> dict[str, Json]:
    return {name: digest(value) for name, value in variables.items()}


def folders(store: Store) -> tuple[Path, Path]:
    """The one in git, and this machine's own."""
    return store.folder / "history", store.folder / "runs" / "history"


def write(store: Store, summary: Summary, details: list[SuiteDetails], *, private: bool = False) -> None:
    shared, local = folders(store)
    folder = shared if (summary.door in ("cli", "import") or summary.approves) and not private else local
    if folder == shared:
        store.create()
    else:
        store.local("runs")
    total = sum(len(part.cases) for part in details)
    if total > _ROOM // 20 or len(msgspec.json.encode(details)) > 2 * _ROOM:
        summary, details = replace(summary, suites=[*summary.suites]), [*details]
        recent = list(_recent_rosters(folder))
        for place, (suite, part) in enumerate(zip(summary.suites, details, strict=True)):
            rosters = dict.fromkeys(roster for owner, roster in recent if owner == suite.id)
            room = max(_ROOM // 8, _ROOM * len(part.cases) // max(total, 1))
            roster, names = _named([(case.id, case.label) for case in part.cases], folder, rosters, room)
            summary.suites[place] = replace(suite, roster=roster)
            details[place] = replace(part, cases=[], packed=_packed(part.cases, names, shared=bool(roster)))
    files.replace(files.child(folder, f"{summary.id}.jsonl"), files.encode_lines(summary, details))


def roster_path(folder: str | Path, roster: str) -> Path:
    return files.child(Path(folder, "cases"), f"{roster}.json")


def read_roster(folder: str | Path, roster: str) -> list[Name]:
    path = roster_path(folder, roster)
    content = (files.read_bytes(path) or b"").strip()
    if files.stamp(content) != roster:
        raise StoreError(
            f"{path}, which names the cases of some runs, is missing or damaged. Restore it from git."
        )
    return files.decode(content, Roster, path).cases


def _recent_rosters(folder: Path) -> Iterator[tuple[str, str]]:
    """Each with its suite, newest first."""
    for path in paths_in([folder])[:-200:-1]:
        with contextlib.suppress(StoreError):
            summary = files.read_head(path, Summary)
            yield from ((each.id, each.roster) for each in (summary.suites if summary else ()) if each.roster)


def _named(names: list[Name], folder: Path, recent: Iterable[str], room: int) -> tuple[str, bytes]:
    """A roster, and the names by it: none if they fit in `room` by themselves, and a new one only if they must."""
    if len(names) < room and len(found := _deflate(names)) < room:
        return "", found
    for roster in islice(recent, 4):
        with contextlib.suppress(StoreError):
            if len(found := _deflate(list(_steps(names, read_roster(folder, roster))))) < room:
                return roster, found
    content = msgspec.json.encode(Roster(format=files.FORMAT, cases=names))
    files.replace(roster_path(folder, roster := files.stamp(content)), content + b"\n")
    return roster, _deflate([1] * len(names))


def _steps(names: list[Name], roster: list[Name]) -> Iterator[int | Name]:
    places, at = {name: place for place, name in enumerate(roster)}, -1
    for name in names:
        place = places.get(name)
        yield name if place is None else place - at
        at = at if place is None else place


def _packed(cases: list[CasePoint], names: bytes, *, shared: bool) -> Packed:
    numbers: dict[bytes, int] = {}
    had = [numbers.setdefault(msgspec.json.encode((c.status, c.checks)), len(numbers)) for c in cases]
    outcomes = {number: (case.status, case.checks) for number, case in zip(had, cases, strict=True)}
    troubled = ((place, (c.id, c.label)) for place, c in enumerate(cases) if shared and c.status != "passed")
    known = _ids_digest(case.id for case in cases)
    return Packed([*outcomes.values()], _deflate(had), names, known, dict(islice(troubled, _MOST_NAMED)))


def _ids_digest(case_ids: Iterable[str]) -> str:
    return digest([*map(ids.hidden, case_ids)])


def _deflate(items: object) -> bytes:
    return zlib.compress(msgspec.json.encode(items))


def _inflate(content: bytes, kind: type[T]) -> T:
    return msgspec.json.decode(zlib.decompress(content), type=kind)


@contextlib.contextmanager
def _unpacking(path: str) -> Iterator[None]:
    try:
        yield
    except (zlib.error, ValueError, IndexError) as error:
        raise StoreError(f"{path} cannot be read: {error}. {files.REPAIR}") from None


def names_of(packed: Packed, roster: list[Name], path: str) -> list[Name]:
    with _unpacking(path):
        at, steps = -1, _inflate(packed.names, list[int | Name])
        return [roster[at := at + step] if isinstance(step, int) else step for step in steps]


def names_among(packed: Packed, lists: Iterable[list[str]]) -> list[Name] | None:
    """Without the roster: the one of these lists of ids that the run had, if any."""
    found = next((each for each in lists if _ids_digest(each) == packed.ids), None)
    return [(case, "") for case in found] if found else None


def unpack(packed: Packed, names: list[Name], path: str) -> list[CasePoint]:
    with _unpacking(path):
        pairs = zip(names, map(packed.outcomes.__getitem__, _inflate(packed.had, list[int])), strict=True)
        return [CasePoint(case, label, status, checks) for (case, label), (status, checks) in pairs]


def only_troubled(part: SuiteDetails, packed: Packed, path: str) -> SuiteDetails | None:
    """Without any names: the cases that did not pass, if all are known. One left out would seem to be mended."""
    with _unpacking(path):
        had = [packed.outcomes[number] for number in _inflate(packed.had, list[int])]
        if sum(status != "passed" for status, _ in had) != len(packed.troubled):
            return None
        places = {old: new for new, old in enumerate(packed.troubled)}
        return SuiteDetails(
            [CasePoint(*name, *had[place]) for place, name in packed.troubled.items()],
            part.prompt,
            unsettled=[places[old] for old in part.unsettled if old in places],
            unsettled_checks=[(places[old], key) for old, key in part.unsettled_checks if old in places],
            excused=[places[old] for old in part.excused if old in places],
        )


def remove(store: Store, run_id: str) -> None:
    for folder in folders(store):
        with files.writing(folder):
            (folder / f"{files.file_name(run_id)}.jsonl").unlink(missing_ok=True)


def paths_in(places: Iterable[Path]) -> list[str]:
    """The summaries' files, oldest first."""
    paths = {name: f"{folder}/{name}.jsonl" for folder in places for name in files.names_in(folder, ".jsonl")}
    return [paths[name] for name in sorted(paths)]


def summaries(store: Store) -> list[Summary]:
    """Oldest first."""
    return [summary for path in paths_in(folders(store)) if (summary := files.read_head(path, Summary))]


def summary_of(store: Store, run_id: str) -> Summary | None:
    heads = (files.read_head(f"{folder}/{run_id}.jsonl", Summary) for folder in folders(store))
    return next(filter(None, heads), None)


def details(store: Store, summary: Summary) -> list[SuiteDetails]:
    """One for each of the summary's suites; none if a roster is lost."""
    for folder in folders(store):
        path = f"{folder}/{files.file_name(summary.id)}.jsonl"
        if (found := files.read_body(path, list[SuiteDetails])) is not None:
            try:
                rosters = [read_roster(folder, each.roster) if each.roster else [] for each in summary.suites]
            except StoreError:
                return []
            for part, roster in zip(found, rosters, strict=False):
                if part.packed:
                    part.cases = unpack(part.packed, names_of(part.packed, roster, path), path)
            return found
    return []
