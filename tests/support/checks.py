from pathlib import Path

from pydantic import TypeAdapter

from vibenb import checks
from vibenb.spec.checks import CheckSpec
from vibenb.spec.user_code.lookup import Lookup

_SPECS = TypeAdapter(CheckSpec)


def make_check(kind, folder=Path(), **options):
    return checks.build(_SPECS.validate_python({"type": kind, **options}), Lookup(folder, {}, []))
