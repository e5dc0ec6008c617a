"""What a reviewer did with one run, on this machine: the goldens written from it, and the differences kept."""

import io
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path

import msgspec

from vibenb.store import files, journal
from vibenb.store.root import Store

Kept = dict[str, dict[str, set[str]]]
"""The ids of differences, by the suite's name and then by case."""
_BUCKETS = 4096


def paths(store: Store, run_id: str) -> tuple[Path, Path]:
    folder = store.folder / "runs" / "notes"
    return files.child(folder, f"{run_id}.written"), files.child(folder, f"{run_id}.kept")


def note_written(store: Store, run_id: str, goldens: Iterable[tuple[str, str]]) -> None:
    """`goldens` holds a case's id and its new golden's digest. Lines are added, so one more costs the same."""
    store.local("runs")
    path = paths(store, run_id)[0]
    with files.writing(path):
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("ab") as file:
            file.write(b"".join(_line(*each) for each in goldens))


class Written:
    """The goldens that were written from a run's answers."""

    def __init__(self, store: Store, run_id: str) -> None:
        self._lines: dict[int, bytearray] = defaultdict(bytearray)
        """Joined by their hash, they take a quarter of the memory of a set."""
        for line in io.BytesIO(files.read_bytes(paths(store, run_id)[0]) or b""):
            self._lines[hash(line) % _BUCKETS] += line

    def has(self, case_id: str, golden_digest: str) -> bool:
        line = _line(case_id, golden_digest)
        return line in self._lines[hash(line) % _BUCKETS]


def _line(case_id: str, golden_digest: str) -> bytes:
    return msgspec.json.encode([case_id, golden_digest]) + b"\n"


def read_kept(store: Store, run_id: str) -> Kept:
    path = paths(store, run_id)[1]
    return files.decode(files.read_bytes(path) or b"{}", Kept, path)


def change_kept(
    store: Store, run_id: str, suite: str, differences: dict[str, set[str]], *, kept: bool
) -> None:
    with journal.locked(store):
        everything = read_kept(store, run_id)
        cases = everything.get(suite, {})
        for case, names in differences.items():
            cases[case] = cases.get(case, set()) | names if kept else cases.get(case, set()) - names
        everything[suite] = {case: names for case, names in cases.items() if names}
        files.replace(paths(store, run_id)[1], msgspec.json.encode(everything), durable=False)
