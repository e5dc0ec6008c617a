"""What the `golden` fixture gives a test."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from vibenb.actions.testing.trials import Trial
from vibenb.errors import UsageError, VibenbError

__tracebackhide__ = True


@dataclass
class Comparing:
    """What the copies of one test's `golden` share."""

    trial: Trial | None
    """None once the test has ended."""
    mistake: VibenbError | None = None
    """It fails the test, also where the test catches it."""
    explaining: bool = False
    """pytest compares again, to say why an assertion failed."""


class GoldenFixture:
    """Equal to a value unless that differs from the golden. Each comparison in a test has a golden of its own."""

    __array_ufunc__, __pandas_priority__ = None, 5000  # Or an array or a table would compare cell by cell.

    def __init__(self, comparing: Comparing, **options: Any) -> None:
        self._comparing, self._options = comparing, options

    def __call__(
        self,
        *,
        rules: Mapping[str, Mapping[str, object]] | None = None,
        schema: object = None,
        ignore_order: bool | None = None,
    ) -> "GoldenFixture":
        """With the options of the `golden` check: `golden(rules={"total": {"absolute_tolerance": 0.01}})`."""
        given = {"rules": rules, "schema": schema, "ignore_order": ignore_order}
        options = {key: value for key, value in given.items() if value is not None}
        return GoldenFixture(self._comparing, **self._options | options)

    def __eq__(self, value: object) -> bool:
        return self._compare(value, negated=False)

    def __ne__(self, value: object) -> bool:
        return not self._compare(value, negated=True)

    def _compare(self, value: object, *, negated: bool) -> bool:
        comparing = self._comparing
        if comparing.explaining:
            return False
        try:
            if negated:
                raise UsageError(
                    "`!= golden` would hold for any wrong output. Write: assert output == golden"
                )
            if comparing.trial is None:
                raise UsageError("The test of this `golden` has ended. Compare in the test itself.")
            return comparing.trial.compare(value, {"type": "golden", **self._options})
        except VibenbError as error:
            comparing.mistake = comparing.mistake or error
            raise error.with_traceback(None) from None

    def __repr__(self) -> str:
        return "golden"
