"""Taking up an unfinished run as it was started."""

import msgspec

from vibenb.actions.project.project import Project
from vibenb.actions.run.options import Options, Selection
from vibenb.actions.runs import stored_runs
from vibenb.errors import UsageError
from vibenb.spec.definition import Definition
from vibenb.store.records import Header
from vibenb.wording import listed


def take_up(
    project: Project, suite: str | None, name: str, given: Options
) -> tuple[list[Definition], Options]:
    """The suites and options of the named run, else of the CLI's last. What is `given` now wins."""
    header = _unfinished(project, name)
    definitions = [each for each in _home(project, header).suites(suite) if each.id in header.suites]
    if not definitions:
        raise UsageError(f"Run {header.id} is of {listed(header.suites)}. Name the file that defines that.")
    gone = set(header.suites) - {each.id for each in definitions}
    if gone and not suite and not _names_a_file(project):
        raise UsageError(
            f"Run {header.id} cannot be finished, as {listed(sorted(gone))} can no longer be found. "
            "Start another with: nbvibe run"
        )
    lasting = header.options | given.lasting
    if given.record or given.replay:
        lasting |= {"record": given.record, "replay": given.replay}
    selection = Selection.of(header, **msgspec.to_builtins(given.selection))
    return definitions, msgspec.structs.replace(given, selection=selection, resumes=header.id, **lasting)


def _home(project: Project, header: Header) -> Project:
    """A search may not find the files that the run was given. A file that is named now narrows the run."""
    if set(header.suites) <= set(project.suite_ids) or _names_a_file(project):
        return project
    files = [path for name in header.files if (path := project.stores[0].root / name).exists()]
    return Project(project.folder, files) if files else project


def _names_a_file(project: Project) -> bool:
    return any(path.is_file() for path in project.paths)


def _unfinished(project: Project, name: str) -> Header:
    stores = project.stores
    name = name or next((each.id for each in stored_runs.headers(stores) if each.door == "cli"), "")
    if not name:
        raise UsageError("There is no run to resume. Start one with: nbvibe run")
    run = stored_runs.open_run(stores, name)
    gaps = any(call.answer.state == "error" for suite in run.suites for call in suite.calls())
    if run.end and not (run.interrupted or run.problems or gaps or run.check_counts["error"]):
        raise UsageError(
            f"Run {run.id} is complete, so there is nothing to resume. Start another with: nbvibe run"
        )
    return run.header
