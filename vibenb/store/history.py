"""A compact summary of each run: the CLI's in git, the notebook's beside its run files."""

import datetime as dt
import hashlib
from collections.abc import Iterable
from pathlib import Path
from typing import Literal

from msgspec import Struct

from vibenb.store import files
from vibenb.store.records import Door
from vibenb.store.root import Store
from vibenb.values import Json, digest

Status = Literal["failed", "regressed", "error", "unreviewed", "passed"]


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


class CaseStatus(Struct, array_like=True, gc=False):
    id: str
    label: str
    status: Status


class SuiteStatuses(Struct):
    """The details without the checks, which take most of the time to read."""

    cases: list[CaseStatus]
    unsettled: list[int] = []
    lapsed: list[int] = []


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
    files.replace(files.child(folder, f"{summary.id}.jsonl"), files.encode_lines(summary, details))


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
    """One for each of the summary's suites."""
    for folder in folders(store):
        if (
            found := files.read_body(f"{folder}/{files.file_name(summary.id)}.jsonl", list[SuiteDetails])
        ) is not None:
            return found
    return []
