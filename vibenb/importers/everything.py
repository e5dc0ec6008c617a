"""Importing each source in turn."""

from collections.abc import Sequence
from pathlib import Path

from vibenb.actions.names import unknown
from vibenb.actions.project.project import Project
from vibenb.errors import SuiteError, UsageError
from vibenb.importers import from_vibecheck, from_wobble, sources
from vibenb.importers.outcome import Imported, Wishes


def import_all(project: Project, paths: Sequence[Path], wishes: Wishes) -> list[Imported]:
    """With no paths, whatever lies in the usual places. A damaged file is reported, and the rest come over."""
    definitions, problems = project.survey
    if problems:
        raise SuiteError("\n".join(problems))
    found = [each for path in paths for each in sources.named((project.folder / path).resolve())]
    found = list(dict.fromkeys(found or sources.usual(project.folder, definitions)))
    if not found:
        raise UsageError("There is no .vibecheck or .wobble folder here. Name one: nbvibe import PATH")
    suites = [each.id for each in definitions]
    for suite in wishes.names.values() if suites else ():
        if suite not in suites:
            raise unknown(suite, suites, "suite")
    workers = {path: from_vibecheck.suites_for(project, path, wishes) for path in found if path.is_dir()}
    for name in wishes.names if len(workers) == len(found) else ():
        if name not in (known := [worker for each in workers.values() for worker in each]):
            raise unknown(name, known, "worker")
    cases = from_wobble.Cases(project, wishes)
    return [
        from_vibecheck.bring(project, path, workers[path], wishes)
        if path in workers
        else (from_wobble.history if path.suffix == ".jsonl" else from_wobble.baseline)(cases, path, wishes)
        for path in found
    ]
