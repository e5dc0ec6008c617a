"""Reading a converted suite as a run would, with no call and none of the user's code."""

import json
import re
from pathlib import Path
from typing import Any

from vibenb.errors import SuiteError
from vibenb.spec.definition import Definition
from vibenb.spec.resolve import resolve
from vibenb.spec.resolved import Case
from vibenb.spec.suite import SuiteSpec
from vibenb.spec.yaml.source import Source


def resolved(folder: Path, suite: dict[str, Any]) -> list[Case]:
    """Raises SuiteError as a run would."""
    source, stand_in = Source(""), {"function": str} if "function" in suite else {}
    return resolve(
        Definition(source.validate(SuiteSpec.model_validate, suite | stand_in), folder, source)
    ).cases


def problem(folder: Path, suite: dict[str, Any]) -> str:
    """Why a run would refuse it; else nothing."""
    try:
        resolved(folder, suite)
    except SuiteError as error:
        place, _, text = str(error).partition("\n")[0].partition(": ")
        key = re.sub(r"^(cases\.\d+)?\.?", "", place.strip(", "))
        return f"Here, {f'in `{key}`, ' if key else ''}{text}"
    return ""


def effect(folder: Path, suite: dict[str, Any]) -> list[Any]:
    """What is sent for each case, and what it is held to."""
    return [
        [case.system, case.input, case.turns, case.own.get("expected"), case.variables, _meanings(case)]
        for case in resolved(folder, suite)
    ]


def _meanings(case: Case) -> set[str]:
    """Its checks, alike whether they were written out or read from promptfoo's columns."""
    return {
        json.dumps([check.type, check.model_dump(exclude={"javascript", "find", "parse"})])
        for check in case.checks
    }
