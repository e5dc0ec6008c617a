"""What the processes of one session share: a run's id, a cap, and a scratch folder for their parts of the run."""

import contextlib
import datetime as dt
import os
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Literal, TypeVar

import msgspec
from filelock import FileLock
from msgspec.structs import replace

from vibenb.actions.goldens.bless import bless_all
from vibenb.actions.goldens.editing import Edited
from vibenb.actions.run.job import Job
from vibenb.actions.run.options import Options
from vibenb.actions.testing.shared_budget import SharedBudget
from vibenb.engine.budget import Budget
from vibenb.errors import CallError
from vibenb.store import files, ids, runs
from vibenb.store.records import Header
from vibenb.store.root import Store
from vibenb.tracing import listening

T = TypeVar("T")


@dataclass
class Session:
    """One process's view of it."""

    scratch: Path
    started: dt.datetime
    process: str
    root: Path
    """Where the store goes, for a test that has none above it."""
    options: Options
    bless: bool
    cap: float | None
    describe: Callable[[Edited], str]
    """Puts what was blessed into words."""

    def __post_init__(self) -> None:
        self.closing = contextlib.ExitStack()
        self.expects_failure = False
        """The test that is running is marked as a known failure, so its answers are none to keep."""
        self._parts: dict[Store, tuple[Path, runs.Writer]] = {}

    @cached_property
    def header(self) -> Header:
        run_id, replay = ids.new_id(self.started, self.scratch.name[-2:]), self.options.replay
        return Header(
            format=files.FORMAT, id=run_id, started=self.started, door="pytest", suites=[], replay=replay
        )

    @cached_property
    def budget(self) -> Budget:
        return SharedBudget(self.cap, self.file("ledger"), self.process) if self.cap else Budget(None)

    def file(self, name: str) -> Path:
        self.scratch.mkdir(mode=0o700, exist_ok=True)
        return self.scratch / name

    def say(self, text: str) -> None:
        """At the session's end."""
        with self.file("said").open("a", encoding="utf-8") as file:
            file.write(text.rstrip() + "\n")

    def store_for(self, file: Path) -> Store:
        store = Store.near(file.parent)
        found = store.folder.is_dir() or (store.root / ".git").exists()
        return Store.near(self.root) if not found and file.is_relative_to(self.root) else store

    def touch(self, store: Store) -> str:
        """Note that the run has something for this store, and give the store's name in the scratch folder."""
        name = files.stamp(root := os.fsencode(store.root))
        files.replace(self.file(f"{name}.store"), root, durable=False)
        return name

    def stores(self) -> list[Store]:
        return [Store(Path(os.fsdecode(path.read_bytes()))) for path in sorted(self.scratch.glob("*.store"))]

    def part_for(self, store: Store) -> tuple[Path, runs.Writer]:
        """Where this process writes what its tests did."""
        if store not in self._parts:
            path = self.file(f"{self.touch(store)}-{self.process}{runs.SUFFIX}")
            path.write_bytes(msgspec.json.encode(self.header) + b"\n")
            self._parts[store] = path, self.closing.enter_context(contextlib.closing(runs.Writer(path)))
        return self._parts[store]

    def parts(self) -> list[tuple[Store, Path]]:
        """Of all the processes."""
        found = ((store, self.scratch.glob(f"{self.touch(store)}-*")) for store in self.stores())
        return [(store, path) for store, paths in found for path in sorted(paths)]

    def note(self, file: Path, what: Literal["selected", "skipped"]) -> None:
        """That all the comparing tests of this file were selected, or that one was skipped."""
        self.file(f"{files.stamp(os.fsencode(file))}.{what}").touch()

    def ran_whole(self, file: Path) -> bool:
        return [each.suffix for each in self.scratch.glob(f"{files.stamp(os.fsencode(file))}.*")] == [
            ".selected"
        ]

    def once(self, name: str, work: Callable[[], T], kind: type[T]) -> T:
        """The first process to ask does the work, and the others wait for its result."""
        path = self.file(files.stamp(name.encode()) + "-result")
        with FileLock(f"{path}.lock"):
            if not path.exists():
                path.touch()
                path.write_bytes(msgspec.json.encode(work()))
        if not (result := path.read_bytes()):
            raise CallError(f"The worker that had to get the {name} failed or was stopped. Run it again.")
        return msgspec.json.decode(result, type=kind)

    @contextlib.contextmanager
    def hosting(
        self, make: Callable[..., Job], options: Options, own_cap: float | None = None
    ) -> Iterator[Job]:
        """A job under the session's replay, recording, cap and blessing. A lower cap of its own holds too."""
        ours, budget = self.options, self.budget
        replay = options.replay or ours.replay
        options = replace(options, replay=replay, record=options.record or (ours.record and not replay))
        with contextlib.ExitStack() as stack:
            stack.enter_context(listening(None))  # Its calls are its own, and no test's.
            costs, spent = [], 0.0
            if isinstance(budget, SharedBudget) and self.cap:
                costs = stack.enter_context(budget.alone())
                if own_cap is None or own_cap > self.cap - budget.spent:
                    options, spent = replace(options, max_cost=self.cap), budget.spent
            job = make(options, spent=spent)
            try:
                yield job
            finally:
                costs.append(job.run.cost.known)
        if self.bless and not (self.expects_failure or job.run.header.experiment or job.run.interrupted):
            cases = ((suite, case) for suite in job.run.suites for case in suite.cases)
            if (edited := bless_all(job.run, cases)).written or edited.skipped:
                self.say(self.describe(edited))
