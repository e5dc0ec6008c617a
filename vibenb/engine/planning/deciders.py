"""Giving a decider to each check that judges meaning."""

from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING

from vibenb.engine.references import References
from vibenb.errors import SuiteError
from vibenb.spec.checks import Check
from vibenb.spec.resolved import Case, Resolved
from vibenb.values import Json

if TYPE_CHECKING:
    from vibenb.checks._deciders import Decider


class Deciders:
    """A rule that was clicked for one case changes the checks of that case alone."""

    def __init__(self, resolved: Resolved, references: References, *, has_judge: bool, skipped: bool) -> None:
        """`has_judge` is true where the run names a judge for the cases that have no model."""
        self._resolved, self._references = resolved, references
        self._has_judge, self._skipped = has_judge, skipped
        self._made: dict[tuple[int, str], tuple[Check, Check]] = {}
        """The original is kept too, so that no other object takes its id."""

    def assign(self, case: Case) -> Case:
        clicked = self._references.rules(case.id)
        wanting = {id(each) for each in case.checks if each.judges_meaning(clicked) and not each.decider}
        if not wanting:
            return case
        return replace(
            case, checks=tuple(self._given(c, case) if id(c) in wanting else c for c in case.checks)
        )

    @cached_property
    def _written(self) -> dict[str, Case]:
        """The cases with all their checks, of which a run may have kept only some."""
        return {case.id: case for case in self._resolved.cases}

    def _given(self, check: Check, case: Case) -> Check:
        from vibenb.checks._deciders import judge_address

        definition, address = self._resolved.definition, judge_address(self._written.get(case.id, case))
        has_model = (
            definition.spec.meaning or case.model or self._has_judge or address.keys() & {"model", "call"}
        )
        if not (has_model or self._skipped):
            raise SuiteError(
                f"{definition.where_check(check)}: {'`same_meaning`' if check.needs_golden else check.type} has no "
                "model to ask. Give the suite `meaning: local`, or `meaning:` and a model's name."
            )
        if (key := (id(check), repr(address))) not in self._made:
            self._made[key] = check, check.model_copy(update={"decider": self._decider(address)})
        return self._made[key][1]

    def _decider(self, address: dict[str, Json]) -> "Decider":
        from vibenb.checks._deciders import JudgeDecider, LocalDecider, Skipped, named

        definition, lookup = self._resolved.definition, self._resolved.lookup
        if self._skipped:
            return LocalDecider("none", Skipped())
        try:
            if definition.spec.meaning:
                return named(definition.spec.meaning, definition.folder, lookup)
            return JudgeDecider(lookup, **address)
        except SuiteError as error:
            raise SuiteError(f"{definition.where('meaning')}: {error}") from None
