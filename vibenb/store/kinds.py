"""Every kind of record that is kept by suite and case."""

from typing import Final

from vibenb.store.baselines import Baseline
from vibenb.store.goldens import ClickedRule, Golden
from vibenb.store.labels import Label
from vibenb.store.record_folder import CaseRecord
from vibenb.store.recordings import Recording

CASE_RECORDS: Final[tuple[type[CaseRecord], ...]] = (Golden, ClickedRule, Baseline, Recording, Label)
