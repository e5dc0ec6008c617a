"""Choosing the columns of a comparison: variants to run, or runs that are stored."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from vibenb.actions.run.options import Variant
from vibenb.actions.runs import stored_runs
from vibenb.engine.results import RunResult
from vibenb.errors import UsageError
from vibenb.spec.discovery.magic_line import parse_variables
from vibenb.spec.files import read_text
from vibenb.store.root import Store
from vibenb.values import Json


def named(settings: Sequence[str]) -> list[Variant]:
    """From `NAME:KEY=VALUE`, repeated for more keys. `KEY=VALUE` names itself, and `NAME` changes nothing."""
    variants: dict[str, dict[str, Json]] = {}
    for text in settings:
        name, colon, setting = text.partition(":")
        if "=" in name:
            name, colon, setting = text, ":", text
        if not name.strip():
            raise UsageError(
                f"The variant {text!r} has no name. Write NAME:KEY=VALUE, as in short:length=20."
            )
        variants.setdefault(name.strip(), {}).update(parse_variables([setting]) if colon else {})
    return [Variant(name, variables=variables) for name, variables in variants.items()]


def from_prompts(files: Sequence[str]) -> list[Variant]:
    variants = [Variant(file, variables={"prompt": read_text(Path(file)).strip()}) for file in files]
    if empty := [each.name for each in variants if not each.variables["prompt"]]:
        raise UsageError(f"{empty[0]} is empty. Write the prompt there.")
    return variants


def from_runs(stores: Sequence[Store], names: Sequence[str], suite: str | None = None) -> list[RunResult]:
    """Stored runs, with only the suites that are in them more than once. Nothing is called."""
    runs = [stored_runs.open_run(stores, name) for name in names]
    if len({run.id for run in runs}) < len(runs):
        raise UsageError("One run is named twice. List the others with: nbvibe runs")
    times = Counter(part.id for part in stored_runs.find_suites(as_one(runs), suite))
    for run in runs:
        run.suites = [part for part in run.suites if times[part.id] > 1]
        if not run.suites:
            raise UsageError(f"Run {run.id} has no suite to compare with another. Name runs of one suite.")
    return runs


def as_one(runs: Sequence[RunResult]) -> RunResult:
    """For one exit code over all of them. It stands under the name of any that did not finish."""
    lead = next((run for run in runs if run.unfinished), runs[-1])
    suites, problems = (
        [part for run in runs for part in run.suites],
        [each for run in runs for each in run.problems],
    )
    return RunResult(lead.header, suites, problems, lead.end)
