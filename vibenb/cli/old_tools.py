"""Telling the user of vibecheck's and wobble's files that have not been imported."""

from collections.abc import Sequence

from vibenb.actions.project.project import Project
from vibenb.actions.run.options import Options
from vibenb.cli.outputs import (
    note,
)
from vibenb.errors import UsageError
from vibenb.importers import sources
from vibenb.spec.definition import Definition


def mention_goldens(project: Project, definitions: Sequence[Definition]) -> None:
    for hint in sources.unimported_goldens(project.folder, definitions):
        note(hint)


def require_imported_baseline(project: Project, definitions: Sequence[Definition], options: Options) -> None:
    """A run that makes a new baseline is only told. One that is held to none, or to a named file, is let be."""
    if options.baseline or options.selection.variables:
        return
    if message := sources.ignored_baseline(project.folder, definitions):
        if not options.selection.approving:
            raise UsageError(message)
        note("This run makes a new baseline. wobble's has not been imported, and is not used.")
