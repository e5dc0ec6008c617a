"""`nbvibe import`, `migrate`, `rename` and `prune`, which keep the store in step with the project."""

import shlex
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from vibenb.actions.project import prune
from vibenb.actions.project.migrate import migrate
from vibenb.actions.project.project import Project
from vibenb.actions.project.prune import Preview, Pruning
from vibenb.actions.project.rename import rename
from vibenb.cli import options
from vibenb.cli.outputs import Command, Outputs, note, say
from vibenb.errors import StoreError, UsageError
from vibenb.importers.foreign import Imported, Wishes
from vibenb.importers.sources import import_all, promptfoos
from vibenb.reports.blocks import Block, Heading, Text, problems
from vibenb.reports.hints import suggest
from vibenb.spec.files import shown
from vibenb.wording import count, listed

if TYPE_CHECKING:
    from vibenb.importers.promptfoo.conversion import Converted


def _names(ctx: click.Context, param: click.Parameter, pairs: Sequence[str]) -> dict[str, str]:
    split = [pair.partition("=") for pair in pairs]
    if not all(old and new for old, _, new in split):
        raise UsageError("--map takes OLD=SUITE, such as default=invoices.")
    return {old: new for old, _, new in split}


@click.command(cls=Command)
@click.argument("sources", nargs=-1, type=click.Path(path_type=Path), metavar="[PATH]...")
@click.option(
    "--map",
    "names",
    multiple=True,
    metavar="OLD=SUITE",
    callback=_names,
    help="The suite for a worker or test.",
)
@click.option(
    "--force",
    is_flag=True,
    help="Replace goldens and baselines that differ, which can be undone; or vibenb.yaml, which cannot.",
)
@click.option("--dry-run", is_flag=True, help="Say what would be imported, and write nothing.")
@options.baseline
def import_command(
    project: Project, out: Outputs, sources: Sequence[Path], dry_run: bool, **given: Any
) -> None:
    """Bring over promptfoo's config, a .vibecheck folder, or wobble's baseline.json and history.jsonl.

    They are only read. With no PATH it takes those in the usual places. Importing twice adds nothing. A damaged
    file is named, the rest are imported, and the exit code is 2.

    promptfoo's config becomes a vibenb.yaml beside it. What does not convert is listed, and its cases stay red.
    """
    if configs := promptfoos(project.folder, sources):
        from vibenb.importers.promptfoo.conversion import convert

        if len(sources) > 1 or given["names"] or given["baseline"]:
            raise UsageError("Import promptfoo's config by itself, with no other PATH, --map or --baseline.")
        done = convert((project.folder / configs[0]).absolute(), force=given["force"], dry_run=dry_run)
        paths = {"source": shown(done.source), "written": list(map(shown, done.written))}
        out.show(list(_converted(done, dry_run)), lambda: {"sources": [vars(done) | paths]})
        return
    results = import_all(project, sources, Wishes(given["names"], given["force"], dry_run, given["baseline"]))
    parts = [part for each in results for part in _imported(each, dry_run)]
    if any(each.undoable for each in results):
        parts.append(
            suggest(project, "Commit .vibenb. Goldens and baselines can be taken back with:", "undo")
        )
    if dry_run:
        parts.append(Text("Nothing was written."))
    out.show(parts, lambda: {"sources": [vars(each) | {"source": shown(each.source)} for each in results]})
    if damaged := [message for each in results for message in each.damaged]:
        raise StoreError("\n".join([f"Not imported ({len(damaged):,}):", *damaged]))


def _converted(done: "Converted", dry_run: bool) -> Iterator[Block]:
    yield Heading(shown(done.source))
    yield Text(
        f"{'Would write' if dry_run else 'Wrote'} {' and '.join(map(shown, done.written))}: "
        f"{count(done.cases, 'case')} in {count(done.suites, 'suite')}."
    )
    yield from map(Text, done.notes)
    if done.gaps:
        yield Heading(f"Not converted: {done.red:,} of {count(done.cases, 'case')} cannot pass yet")
        yield from (Text(f"{count(cases, 'case')}: {text}", "yellow") for text, cases in done.gaps.items())
        yield Text("Each has a `todo` check that says so. The other cases run as they are.")
    if not dry_run:
        yield Text(f"Run it with: nbvibe run {shlex.quote(shown(done.written[0]))}")


def _imported(done: Imported, dry_run: bool) -> Iterator[Block]:
    yield Heading(shown(done.source))
    added = (
        f"{'Would import' if dry_run else 'Imported'} {_counts(done.added)}."
        if done.added
        else "Nothing new."
    )
    yield Text(f"{added} Already here: {_counts(done.known)}." if done.known else added)
    for noun, names in done.replaced.items():
        yield Text(
            f"{'Would replace' if dry_run else 'Replaced'} {count(len(names), noun)}: {listed(names, 50)}"
        )
    for noun, names in done.kept.items():
        kept = f"Kept {count(len(names), noun)} of ours with other content: {listed(names, 50)}"
        yield Text(f"{kept}. To replace ours, add --force.", "yellow")
    yield from map(Text, done.notes)


def _counts(counts: Counter[str]) -> str:
    return ", ".join(count(number, noun) for noun, number in counts.items())


@click.command(cls=Command)
def migrate_command(project: Project, out: Outputs) -> None:
    """Take the input text out of the goldens, baselines and history that release 0.1.0 stored.

    They work as they are, and mean the same afterwards. Earlier commits still hold the text. Merge open branches
    first: their goldens will conflict with the renamed ones.
    """
    done = migrate(project)
    rewrote = f"Rewrote {count(done.files, 'file')}. Commit them, or take it back with:"
    out.show(
        [suggest(project, rewrote, "undo") if done.steps else Text("There is nothing to migrate.")],
        lambda: done,
    )
    if done.left:
        note(f"These keep their input, as their suite lists no cases: {listed(done.left)}")
    if done.not_run:
        note(f"These keep their input until you run them and migrate again: {listed(done.not_run)}")


@click.command(cls=Command)
@click.argument("old")
@click.argument("new")
def rename_command(project: Project, out: Outputs, old: str, new: str) -> None:
    """Move what is stored of the suite OLD to the id NEW, as one step that can be undone.

    That is its goldens, rules, baseline, recordings, labels, changes, history and stored runs. Change the id in the
    suite's cell or file yourself, before or after.
    """
    done = rename(project, old, new)
    moved = ", ".join(count(number, area.removesuffix("s")) for area, number in done.moved.items())
    said = [Text(f"Renamed {old} to {new}, with its history: {moved}.")]
    if done.runs_left:
        said.append(Text(f"{count(done.runs_left, 'stored run')}, unfinished or older, kept the old id."))
    if done.still_in:
        said.append(Text(f"Now change the id in {done.still_in}.", "yellow"))
    if done.step:
        said.append(suggest(project, "Take it back with:", "undo", done.step.id))
    out.show(said, lambda: {"step": done.step, "moved": done.moved, "runsLeft": done.runs_left})


@click.command(cls=Command)
@options.suite
@click.option(
    "--older-than",
    "days",
    type=click.IntRange(0, 36500),
    default=30,
    show_default=True,
    metavar="DAYS",
    help="The age from which runs, undo steps and cached answers go.",
)
@click.option("--history", is_flag=True, help="Trim history to that age too.")
@click.option("-y", "--yes", is_flag=True, help="Go ahead without asking.")
def prune_command(
    project: Project, out: Outputs, suite: str | None, days: int, history: bool, yes: bool
) -> int:
    """Remove goldens whose case or suite is gone, and trim old runs, undo steps and cached answers.

    It shows what would go, and removes nothing without a yes. Changes, each suite's latest run and each
    case's latest answer are kept. Exits 2 if a file cannot be read.
    """
    if history and suite:
        raise UsageError("A run's history holds all its suites. Give --history without a suite.")
    found = prune.preview(project, days, suite, of_history=history)
    todo = [each for each in found.prunings if not each.is_empty]
    parts, asks = list(_preview(found, days)), bool(todo) and not yes and out.can_ask
    if asks:
        say(*parts)
        parts, yes = [], click.confirm("\nRemove them?")
    steps = [step for pruning in todo if yes and (step := prune.prune(pruning))]
    kept = "Nothing was removed." + ("" if asks else " To go ahead, add --yes.")
    parts.append(Heading("There is nothing to prune." if not todo else "Removed." if yes else kept))
    parts += (suggest(project, "Bring the goldens back with:", "undo", step.id) for step in steps)
    gone = [{"testId": each.suite, "cases": each.cases} for pruning in todo for each in pruning.gone]
    out.show(
        parts, lambda: {"removed": yes and bool(todo), "gone": gone, "steps": steps, "errors": found.problems}
    )
    return 2 if found.problems else 0


def _preview(found: Preview, days: int) -> Iterator[Block]:
    yield from problems(found.problems)
    yield from (Text(f"Skipped {suite}: {why}.", "yellow") for suite, why in found.skipped.items())
    for pruning in found.prunings:
        yield from _goldens(pruning)
        yield from _working_files(pruning, days)
        if pruning.summaries:
            yield Heading("History. Only git can bring it back.")
            yield Text(
                f"Older than {count(days, 'day')}: the summaries of {count(len(pruning.summaries), 'run')}"
            )


def _goldens(pruning: Pruning) -> Iterator[Block]:
    for whole, what in ((True, "Suites that are gone"), (False, "Goldens whose case is gone")):
        if found := [gone for gone in pruning.gone if gone.whole == whole]:
            yield Heading(f"{what}. These can be brought back with nbvibe undo.")
        for gone in found:
            sizes = (count(len(edits), area.removesuffix("s")) for area, edits in gone.removals.items())
            which = "if it was only renamed, use nbvibe rename instead" if whole else listed(gone.cases, 200)
            yield Text(f"{gone.suite} ({', '.join(sizes)}): {which}")


def _working_files(pruning: Pruning, days: int) -> Iterator[Block]:
    sizes = {"run": len(pruning.runs), "undo step": len(pruning.steps), "cached answer": pruning.cached}
    old = ", ".join(count(number, noun) for noun, number in sizes.items() if number)
    if old or pruning.leftovers or pruning.blobs:
        yield Heading("Working files. These do not come back.")
    if old:
        yield Text(f"Older than {count(days, 'day')}: {old}")
    if pruning.blobs:
        yield Text(f"Needed by no run that stays: the copies of {count(len(pruning.blobs), 'scan')}")
    if pruning.leftovers:
        yield Text(f"Left by a crash: {count(len(pruning.leftovers), 'temporary file')}")
