"""The folder that the server serves, and the projects in it. Nothing outside it is read or written."""

import os
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from vibenb.actions.project.project import Project
from vibenb.errors import UsageError
from vibenb.spec.discovery.candidates import candidates
from vibenb.store import files, tree
from vibenb.store.git import head_at
from vibenb.store.root import Store, find_root

if TYPE_CHECKING:
    from vibenb.spec.definition import Definition


@dataclass(frozen=True)
class Root:
    folder: Path
    """With no link in it."""

    def locate(self, path: str) -> Path:
        """The file or folder that a request names as Jupyter does, from the root."""
        found = None if "\0" in path else Path(os.path.realpath(self.folder / path))
        if found is None or not found.is_relative_to(self.folder):
            raise UsageError(f"{path!r} leads outside the folder that JupyterLab serves. Copy it in first.")
        if not found.exists():
            raise UsageError(f"There is no {path!r}. It may have been moved or deleted.")
        return found

    def holds(self, path: Path) -> bool:
        return Path(os.path.realpath(path)).is_relative_to(self.folder)

    def name(self, path: Path) -> str:
        return "/".join(path.relative_to(self.folder).parts)

    def relative(self, message: str) -> str:
        """With the paths in it as the file browser shows them."""
        return message.replace(f"{self.folder}{os.sep}", "")

    def project(self, path: str) -> "ServedProject":
        """The project that holds this file or folder."""
        return ServedProject(self, self._home(path))

    def store(self, path: str) -> Store:
        """The store that serves this file or folder."""
        home = self._home(path)
        tree.require_within(Store(home), self.folder)
        return Store.near(home)

    def projects(self) -> "list[ServedProject]":
        """Each one that has a notebook or a suite file."""
        homes = {find_root(file.parent) for file in candidates([self.folder])}
        return [ServedProject(self, home) for home in sorted(homes) if home.is_relative_to(self.folder)]

    def revision(self, stores: Iterable[Store], seen: tree.Marks | None = None) -> str:
        """Changes whenever anything does in these stores, or their checkouts move to another commit or branch.

        `seen` gains the marks of their files.
        """
        seen, heads = {} if seen is None else seen, []
        for store in stores:
            seen.update(tree.store_marks(store, self.folder))
            heads.append(head_at(store.root))
        return files.stamp(repr([tree.revision(seen), heads]).encode())

    def _home(self, path: str) -> Path:
        found = self.locate(path)
        home = find_root(found if found.is_dir() else found.parent)
        if not home.is_relative_to(self.folder):
            raise UsageError(
                "This project's root lies above the folder that JupyterLab serves, so its store is out of reach. "
                "Start JupyterLab at the root with: nbvibe review"
            )
        return home


class ServedProject(Project):
    def __init__(self, root: Root, folder: Path) -> None:
        super().__init__(folder)
        self._root = root

    @cached_property
    def survey(self) -> "tuple[list[Definition], list[str]]":
        from vibenb.spec.discovery.discover import survey

        return survey([], self.folder, within=self._root.folder)

    @cached_property
    def stores(self) -> list[Store]:
        folders = dict.fromkeys([self.folder, *(definition.folder for definition in self.survey[0])])
        return list(
            dict.fromkeys(self._root.store(str(home)) for home in dict.fromkeys(map(find_root, folders)))
        )
