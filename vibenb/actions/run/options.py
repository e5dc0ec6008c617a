"""How one execution differs from the suites as they are written."""

from collections.abc import Sequence
from pathlib import Path
from typing import Literal, Self

import msgspec
from msgspec import Struct

from vibenb.actions.run import presets
from vibenb.errors import UsageError
from vibenb.spec.files import read_text
from vibenb.store.records import Door, Header
from vibenb.store.root import Store
from vibenb.values import Json


class Variant(Struct, frozen=True, omit_defaults=True):
    """One column of a comparison."""

    name: str
    target: str = ""
    """A model, as `--targets` spells it."""
    variables: dict[str, Json] = {}


def variants_of(targets: Sequence[str], others: Sequence[Variant] = ()) -> tuple[Variant, ...]:
    """A column for each target, for each other variant or, given both, for each pair."""
    if targets and others:
        variants = [
            Variant(f"{target} {each.name}", target, each.variables) for target in targets for each in others
        ]
    else:
        variants = [*(Variant(target, target) for target in targets), *others]
    if len({each.name for each in variants}) < len(variants):
        raise UsageError(
            "Two of the targets or variants have one name. To sample a target more often, use --runs."
        )
    return tuple(variants)


class Selection(Struct, frozen=True, omit_defaults=True, kw_only=True):
    """What is sampled. It is kept in the run's header, so that `--resume` takes up the same work."""

    variables: dict[str, Json] = {}
    variants: tuple[Variant, ...] = ()
    judge: str = ""
    """The one model that judges every variant, where a check names none. By default the suite's own."""
    runs: int | Literal["auto"] | None = None
    cases: tuple[str, ...] = ()
    picked: dict[str, tuple[str, ...]] = {}
    """By suite, the exact ids of the only cases to run. A suite that is not here runs whole."""
    tag: str = ""
    shard: tuple[int, int] | None = None
    """Part I of N, from 1."""
    approving: bool = False
    preset: presets.PresetName = "run"

    @classmethod
    def of(cls, header: Header, **changes: Json) -> Self:
        """What a stored run was asked for."""
        return msgspec.convert(header.selection | {"preset": presets.name_in(header)} | changes, cls)


class Options(Struct, frozen=True, kw_only=True):
    door: Door
    selection: Selection = Selection()
    reuse: bool = False
    replay: bool = False
    record: bool = False
    resumes: str = ""
    """The id of a run whose answers are kept."""
    ask_first: bool = False
    """Refuse a large run unless its suite sets a cap."""
    agreed: bool = False
    """The user has agreed to the price of the first samples. `ask_first` then limits only the later ones."""
    follow_up: bool = True
    """Let `runs: auto` take more samples of suspects."""
    max_cost: float | None = None
    baseline: str = ""
    """The absolute path of a baseline file to use in place of the store's."""
    dry_run: bool = False
    scratch: str = ""
    """A folder whose store takes the place of the project's, so that nothing is kept."""
    cell_timeout: int = 1800
    """Seconds for each ordinary cell of a notebook that needs its kernel."""

    @property
    def lasting(self) -> dict[str, Json]:
        """Those that are set, of the options that still hold when the run is resumed."""
        names = ("reuse", "replay", "record", "max_cost", "baseline")
        return {name: value for name in names if (value := getattr(self, name))}

    @property
    def baseline_file(self) -> Path | None:
        return Path(self.baseline) if self.baseline else None

    def store_for(self, folder: Path) -> Store:
        return Store(Path(self.scratch)) if self.scratch else Store.near(folder)


def named_variants(settings: Sequence[str]) -> list[Variant]:
    """From `NAME:KEY=VALUE`, repeated for more keys. `KEY=VALUE` names itself, and `NAME` changes nothing."""
    from vibenb.spec.discovery.magic_line import parse_variables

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


def prompt_variants(files: Sequence[str]) -> list[Variant]:
    variants = [Variant(file, variables={"prompt": read_text(Path(file)).strip()}) for file in files]
    if empty := [each.name for each in variants if not each.variables["prompt"]]:
        raise UsageError(f"{empty[0]} is empty. Write the prompt there.")
    return variants
