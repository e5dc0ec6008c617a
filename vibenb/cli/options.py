"""The options that several commands share."""

import functools
import re
import shlex
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, Literal

import click

from vibenb.errors import UsageError
from vibenb.spec.discovery.magic_line import parse_runs, parse_variables


def _together(*options: Callable[[Any], Any]) -> Callable[[Any], Any]:
    return lambda function: functools.reduce(lambda done, option: option(done), reversed(options), function)


def variables(*short: str) -> Callable[[Any], Any]:
    """`-v` is a variable on vibecheck's commands and verbose on wobble's, so each says whether it has it."""
    return click.option(
        *short,
        "--var",
        "variables",
        multiple=True,
        metavar="KEY=VALUE",
        callback=lambda ctx, param, pairs: parse_variables(pairs),
        help="Override a variable, or a prompt's model, provider or prompt. Makes the run an experiment.",
    )


def number(name: str, about: str, **more: Any) -> Callable[[Any], Any]:
    """An option that counts from 1."""
    return click.option(name, type=click.IntRange(1), metavar="N", help=about, **more)


def _runs(ctx: click.Context, param: click.Parameter, text: str | None) -> int | Literal["auto"] | None:
    return None if text is None else parse_runs(text)


def _once(ctx: click.Context, param: click.Parameter, texts: Sequence[str]) -> str | None:
    """Taking the last of several would pass a build on a part of what was asked for."""
    if len(set(texts)) > 1:
        raise UsageError(
            f"{param.opts[0]} takes one name, not {len(texts)}. Run a command for each, "
            "or give them a tag in common and select that with --tag."
        )
    return texts[0] if texts else None


def _paths(ctx: click.Context, param: click.Parameter, words: Sequence[str]) -> Sequence[str]:
    for word in words:
        if re.match(r"[\w.]+=", word) and not Path(word).exists():
            raise UsageError(
                f"{word} is taken for a file or a run, as -v means --verbose here. "
                f"To set a variable, write: --var {shlex.quote(word)}"
            )
    return words


def _baseline(ctx: click.Context, param: click.Parameter, path: Path | None) -> Path | None:
    if path:
        from vibenb.importers import sources

        sources.refuse_wobbles(path)
    return path


paths = click.argument("paths", nargs=-1, callback=_paths)
paths_or_runs = click.argument("names", nargs=-1, metavar="[PATH... | RUN...]", callback=_paths)
suite = click.option(
    "-t",
    "--test",
    "-w",
    "--worker",
    "suite",
    multiple=True,
    callback=_once,
    metavar="SUITE",
    help="Only this suite.",
)
variant = click.option("--variant", metavar="NAME", help="Which target or variant of a comparison.")
from_run = click.option(
    "--from-run", metavar="RUN", help="A run's id, time or file. [default: the latest, experiments aside]"
)
sample = number(
    "--sample", "This sample, from 1. [default: one that failed]", callback=lambda ctx, param, n: n and n - 1
)
tag = click.option(
    "--tag",
    multiple=True,
    callback=lambda *given: _once(*given) or "",
    metavar="TAG",
    help="Only the suites and cases with this tag.",
)
cases = click.option(
    "--case", "cases", multiple=True, metavar="CASE", help="Only this case. May be repeated."
)
runs = click.option("--runs", metavar="N|auto", callback=_runs, help="Samples per case.")
verbose = click.option("-v", "--verbose", is_flag=True, help="Show every case, output and judge's reasoning.")
cached = click.option(
    "--cached", "reuse", is_flag=True, help="Reuse the stored answer to an identical model request."
)
replay = click.option(
    "--replay", is_flag=True, help="Take every reply from the recordings, and call no model."
)
record = click.option("--record", is_flag=True, help="Keep the answers in git, for --replay.")
max_cost = click.option(
    "--max-cost",
    type=click.FloatRange(0, min_open=True),
    metavar="USD",
    help="A cost cap in place of the suites' own.",
)
baseline = click.option(
    "--baseline",
    type=click.Path(dir_okay=False, resolve_path=True, path_type=Path),
    metavar="PATH",
    callback=_baseline,
    help="One baseline file in place of the store's.",
)
write_baseline = click.option(
    "--write-baseline", "approving", is_flag=True, help="Make the result the baseline, whatever failed."
)
dry_run = click.option(
    "--dry-run", is_flag=True, help="Print the calls and their estimated cost, and make none."
)
selection = _together(suite, tag, cases, runs)
stored_answers = _together(suite, from_run, variant)
spending = _together(max_cost, cached, replay)


def require_baseline(file: Path | None, approving: bool = False) -> None:
    """A misspelt `--baseline` must not pass for having none."""
    if file and not approving and not file.exists():
        raise UsageError(f"There is no baseline file {file}. Make it with --write-baseline.")
