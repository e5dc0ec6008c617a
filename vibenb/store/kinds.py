"""Every kind of record that is kept by suite and case."""

from typing import Final

from vibenb.store.baselines import Baseline
from vibenb.store.goldens import Golden, Rule
from vibenb.store.labels import Label
from vibenb.store.recordings import Recording
from vibenb.store.shelf import Shelved

SHELVED: Final[tuple[type[Shelved], ...]] = (Golden, Rule, Baseline, Recording, Label)
