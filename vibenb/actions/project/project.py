"""The suites and stores that a command works on."""

from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from vibenb.actions.names import pick
from vibenb.errors import SuiteError, UsageError
from vibenb.memory import bulk
from vibenb.spec.discovery.candidates import candidates
from vibenb.store.record_folder import CaseRecord, suites_with
from vibenb.store.root import Store, find_root
from vibenb.values import Json
from vibenb.wording import listed

if TYPE_CHECKING:
    from vibenb.spec.definition import Definition


class Project:
    """What lies at the given paths or, with none, under the root that serves `folder`. Runs no user code."""

    def __init__(self, folder: Path, paths: Sequence[Path] = ()) -> None:
        self.folder = folder
        self.paths = [folder / path for path in paths]
        self._last_listed: dict[str, dict[str, dict[str, Json]]] = {}
        """One suite's cases. A command may ask for them again, and a table may be large."""

    def suites(self, name: str | None = None) -> "list[Definition]":
        """Every suite, or the named one. A file that cannot be read is an error, and so is finding none."""
        found, problems = self.survey
        if problems:
            raise SuiteError("\n".join(problems))
        if not found:
            raise SuiteError(
                f"No suite found in {', '.join(map(str, self.paths or [find_root(self.folder)]))}. "
                "Save a notebook with a %%vibecheck cell, or start one with: nbvibe init"
            )
        return [*found] if name is None else [self.definitions[pick(name, [*self.definitions], "suite")]]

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

    @cached_property
    def definitions(self) -> "dict[str, Definition]":
        """The suites that can be read, by id."""
        return {definition.id: definition for definition in self.survey[0]}

    @property
    def suite_ids(self) -> list[str]:
        return list(self.definitions)

    def cases_of(self, suite: str) -> dict[str, dict[str, Json]] | None:
        """Each case's own data, by id. None where they cannot all be listed without running the user's code."""
        from vibenb.spec.listing import list_cases, read_prompt

        definition = self.definitions.get(suite)
        if not (definition and definition.spec.lists_cases) or definition.spec.cases_from is not None:
            return None
        if suite not in self._last_listed:
            try:
                with bulk():
                    cases = list_cases(definition, read_prompt(definition, []), None, [])
                    self._last_listed = {suite: {each.id: each.own for each in cases}}
            except SuiteError:
                return None
        return self._last_listed[suite]

    def holding(self, kind: type[CaseRecord], suite: str | None = None) -> list[tuple[Store, str]]:
        """Each suite that has records of this kind, or the one that `suite` begins, with its store."""
        found = [(store, name) for store in self.stores for name in suites_with(store, kind)]
        if suite is not None:
            suite = pick(suite, [*(name for _, name in found), *self.definitions], "suite")
        return [(store, name) for store, name in found if suite in (None, name)]

    def reads(self, file: Path) -> bool:
        """Whether this is a suite's prompt or cases, or is kept in a store."""
        named = [path for definition in self.survey[0] for path in definition.named_files()]
        stored = Store(find_root(file.parent)).contents()
        return any(file.is_relative_to(path.resolve()) for path in (*named, *stored))

    def store_of(self, suite: str) -> Store:
        return Store.near(self.definitions[suite].folder) if suite in self.definitions else self.stores[0]
