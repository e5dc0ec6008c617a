from pathlib import Path

from vibenb import checks
from vibenb.spec.checks import read_check
from vibenb.spec.user_code.lookup import Lookup


def make_check(kind, folder=Path(), **options):
    return checks.build(read_check({"type": kind, **options}), Lookup(folder, {}, []))
