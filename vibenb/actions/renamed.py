"""Baselines that a renamed suite has left behind."""

from collections.abc import Iterator, Sequence

from vibenb.actions.project import Project
from vibenb.spec.definition import Definition
from vibenb.store.baselines import Baseline
from vibenb.store.root import Store
from vibenb.store.shelf import suites_with
from vibenb.wording import listed


def lost_baselines(project: Project, definitions: Sequence[Definition]) -> Iterator[str]:
    """A sentence for each store in which one of these suites has no baseline, and a baseline no suite."""
    by_store: dict[Store, list[str]] = {}
    for definition in definitions:
        by_store.setdefault(Store.near(definition.folder), []).append(definition.id)
    for store, suites in by_store.items():
        approved = set(suites_with(store, Baseline))
        lacking = [suite for suite in suites if suite not in approved]
        left = approved.difference(suites) if lacking else set()
        if left and (left := left.difference(project.suite_ids, Project(store.root).suite_ids)):
            yield (
                f"There is no baseline for {listed(lacking)}, so only thresholds apply; there is one for "
                f"{listed(sorted(left))}, which no file defines. After a rename, approve again with "
                "`nbvibe baseline approve`, and delete the old folder in .vibenb/baselines."
            )
