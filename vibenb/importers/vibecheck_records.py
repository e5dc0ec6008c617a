"""One of vibecheck's runs or changes, as a record of ours."""

import datetime as dt
from functools import cached_property

from vibenb import checks
from vibenb.errors import SuiteError
from vibenb.importers import foreign
from vibenb.importers.vibecheck_files import OldChange, OldRow, OldRun, OldSection
from vibenb.outcome import Counts
from vibenb.spec.checks import ExactMatchSpec, FuzzyMatchSpec, GoldenSpec
from vibenb.spec.definition import Definition
from vibenb.spec.listing import list_cases, read_prompt
from vibenb.store import files
from vibenb.store.changes import Altered, NotedChange, Section, StoredDiff
from vibenb.store.records import (
    Answer,
    Body,
    CaseInfo,
    CheckInfo,
    End,
    Header,
    Line,
    Sample,
    SuiteInfo,
    Target,
)
from vibenb.values import ABSENT, Json, as_text, digest
from vibenb.wording import clip


class Outline:
    """What can be known of the suite without its code. vibecheck stored no judge and no verdict with a run."""

    def __init__(self, suite: str, definition: Definition | None) -> None:
        self.suite, self._definition = suite, definition

    @cached_property
    def checks(self) -> list[CheckInfo]:
        """The suite's comparisons, so that an old answer is held to the same rules as a new one."""
        specs = self._definition.spec.expect if self._definition else []
        plain = [
            spec
            for spec in specs
            if isinstance(spec, ExactMatchSpec | FuzzyMatchSpec)
            or (isinstance(spec, GoldenSpec) and str not in (type(spec.schema_), type(spec.diff_schema)))
        ]
        built = [checks.build(spec, lambda value: value) for spec in plain or [GoldenSpec.model_validate({})]]
        return [
            CheckInfo(
                type=c.type,
                description=c.describe(),
                options=c.options(),
                needs_golden=True,
                reads_golden=True,
            )
            for c in built
        ]

    @cached_property
    def own(self) -> dict[str, dict[str, Json]]:
        """Each listed case's data, without which a golden that is blessed later would not seem to be its own."""
        definition = self._definition
        if definition is None or definition.spec.cases_from is not None:
            return {}
        try:
            return {
                each.id: each.own for each in list_cases(definition, read_prompt(definition, []), None, [])
            }
        except SuiteError:
            return {}


def run_lines(
    outline: Outline, case: str, run_id: str, time: dt.datetime, old: OldRun
) -> tuple[Header, list[Line]]:
    variables, seconds = old.vars or {}, old.duration_ms / 1000
    header = Header(
        format=files.FORMAT,
        id=run_id,
        started=time,
        door="import",
        suites=[outline.suite],
        experiment=bool(variables),
        selection={"cases": [case], "unlisted": True} | ({"variables": variables} if variables else {}),
    )
    suite = SuiteInfo(
        part=0,
        id=outline.suite,
        variant=clip(" ".join(f"{name}={as_text(value)}" for name, value in variables.items()), 60),
        target=Target(function="vibecheck"),
        variables=variables,
        runs=1,
        threshold=1.0,
        regression_threshold=0.05,
        checks=outline.checks,
        filtered=True,
    )
    info = CaseInfo(part=0, id=case, own=outline.own.get(case, {}), checks=tuple(range(len(outline.checks))))
    body = Body(old.output, old.inputs, old.metadata or {})
    answer = Answer(cost=old.cost.total if old.cost else None, seconds=seconds, body=body)
    sample = Sample(part=0, case=0, repeat=0, answer=answer, digest=digest(old.output))
    return header, [suite, info, sample, End(seconds=seconds)]


def change_of(old: OldChange, name: str, time: dt.datetime, suite: str, run: str) -> NotedChange:
    """Its diff holds vibecheck's display texts: the values themselves were never stored."""
    counts = {str(kind): number for kind, number in old.diff.summary.items()} if old.diff else {}
    return NotedChange(
        format=files.FORMAT,
        id=name,
        time=time,
        suite=suite,
        case=old.dataset_id,
        run=run,
        run_time=foreign.in_utc(old.run_timestamp),
        note=old.note or "",
        variables=old.vars or {},
        input=old.inputs,
        meta=old.metadata or {},
        diff=StoredDiff(Counts(**counts), [*map(_section, old.diff.sections)]) if old.diff else None,
    )


def _section(old: OldSection) -> Section:
    rows = [altered for row in old.rows if (altered := _row(old.path, row))]
    return Section(old.label, old.path, old.golden_count, old.eval_count, rows)


def _row(section: str, row: OldRow) -> Altered | None:
    if row.status == "match":
        return None
    inside = row.key if row.key.startswith("[") or not section else f".{row.key}"
    path = section if row.key == section.rpartition(".")[2] else section + inside
    golden, output = (
        ABSENT if row.status == "new" else row.golden,
        ABSENT if row.status == "missing" else row.eval,
    )
    return Altered(row.status, path, golden, output)
