"""`nbvibe import`."""

from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path

import click

from vibenb.actions.project.project import Project
from vibenb.cli import options, showing
from vibenb.errors import StoreError, UsageError
from vibenb.importers.everything import import_all
from vibenb.importers.outcome import Imported, Wishes
from vibenb.reports import hints
from vibenb.reports.blocks import Block, Heading, Text
from vibenb.reports.text import command as next_command
from vibenb.spec.files import shown
from vibenb.wording import count, listed


def _names(ctx: click.Context, param: click.Parameter, pairs: Sequence[str]) -> dict[str, str]:
    split = [pair.partition("=") for pair in pairs]
    if not all(old and new for old, _, new in split):
        raise UsageError("--map takes OLD=SUITE, such as default=invoices.")
    return {old: new for old, _, new in split}


@click.command()
@click.argument("sources", nargs=-1, type=click.Path(path_type=Path), metavar="[PATH]...")
@options.project
@click.option(
    "--map",
    "names",
    multiple=True,
    metavar="OLD=SUITE",
    callback=_names,
    help="The suite for a worker or test.",
)
@click.option(
    "--force", is_flag=True, help="Replace goldens and baselines here that differ. It can be undone."
)
@click.option("--dry-run", is_flag=True, help="Say what would be imported, and write nothing.")
@options.baseline
def command(
    project: Project,
    sources: Sequence[Path],
    names: dict[str, str],
    force: bool,
    dry_run: bool,
    baseline: Path | None,
) -> None:
    """Bring over a .vibecheck folder, and wobble's baseline.json and history.jsonl. They are only read.

    With no PATH it takes those in the usual places. Importing twice adds nothing. A damaged file is named, the
    rest are imported, and the exit code is 2.
    """
    results = import_all(project, sources, Wishes(names, force, dry_run, baseline))
    parts = [part for each in results for part in _blocks(each, dry_run)]
    if any(each.undoable for each in results):
        undo = next_command("undo", *hints.config(project))
        parts.append(Text("Commit .vibenb. Goldens and baselines can be taken back with:", command=undo))
    if dry_run:
        parts.append(Text("Nothing was written."))
    showing.say(*parts)
    if damaged := [message for each in results for message in each.damaged]:
        raise StoreError("\n".join([f"Not imported ({len(damaged):,}):", *damaged]))


def _blocks(done: Imported, dry_run: bool) -> Iterator[Block]:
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
