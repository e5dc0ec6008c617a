"""The suites and stores that a command works on."""

from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from vibenb.actions.names import pick
from vibenb.errors import UsageError
from vibenb.spec.discovery.candidates import candidates
from vibenb.store.root import Store, find_root
from vibenb.wording import listed

if TYPE_CHECKING:
    from vibenb.spec.definition import Definition


class Project:
    """What lies at the given paths or, with none, under the root that serves `folder`. Runs no user code."""

    def __init__(self, folder: Path, paths: Sequence[Path] = ()) -> None:
        self.folder = folder
        self.paths = [folder / path for path in paths]

    def suites(self, name: str | None = None) -> "list[Definition]":
        """Every suite, or the named one. A file that cannot be read is an error."""
        from vibenb.spec.discovery.discover import discover

        found = discover(self.paths, find_root(self.folder))
        if name is None:
            return found
        chosen = pick(name, [definition.id for definition in found], "suite")
        return [definition for definition in found if definition.id == chosen]

    def suite(self, name: str | None = None) -> "Definition":
        found = self.suites(name)
        if len(found) > 1:
            raise UsageError(
                f"There are {len(found)} suites. Choose one with -t: {listed(d.id for d in found)}."
            )
        return found[0]

    @cached_property
    def survey(self) -> "tuple[list[Definition], list[str]]":
        """The suites that can be read, and what is wrong with the rest."""
        from vibenb.spec.discovery.discover import survey

        return survey(self.paths, find_root(self.folder))

    @cached_property
    def stores(self) -> list[Store]:
        """Nearly always one. A suite keeps to the store nearest to its own file, wherever a command starts."""
        starts = [path if path.is_dir() else path.parent for path in self.paths] or [self.folder]
        roots = dict.fromkeys(map(find_root, starts))
        homes = {file.parent for file in candidates(self.paths or roots)}
        if any(find_root(folder) not in roots for folder in homes):  # Only then need any suite be read.
            roots |= dict.fromkeys(find_root(definition.folder) for definition in self.survey[0])
        return [Store.near(root) for root in roots]

    @property
    def suite_ids(self) -> list[str]:
        """Of the suites that can be read."""
        return [definition.id for definition in self.survey[0]]

    def reads(self, file: Path) -> bool:
        """Whether this is a suite's prompt or cases, or is kept in a store."""
        named = [path for definition in self.survey[0] for path in definition.named_files()]
        stored = Store(find_root(file.parent)).contents()
        return any(file.is_relative_to(path.resolve()) for path in (*named, *stored))

    def store_of(self, suite: str) -> Store:
        folder = next((definition.folder for definition in self.survey[0] if definition.id == suite), None)
        return Store.near(folder) if folder else self.stores[0]
