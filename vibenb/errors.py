"""Every exception that vibenb raises on purpose."""


class VibenbError(Exception):
    """A problem that the user can fix. The message names the cause and the next step.

    >>> try:
    ...     run.output("no such case")
    ... except vibenb.VibenbError as error:
    ...     reason = str(error)
    """

    exit_code = 2

    def _render_traceback_(self) -> list[str]:
        """Have IPython show the message in place of our stack."""
        kind = SuiteError if isinstance(self, SuiteError) else type(self)
        return [f"\x1b[31m{kind.__name__}\x1b[0m: {self}"]


class UsageError(VibenbError):
    """A command or call that names something unknown, or whose options do not fit together."""


class MissingExtra(UsageError):
    """Something that needs libraries which the plain install leaves out."""

    def __init__(self, what: str, extra: str) -> None:
        super().__init__(f"{what} needs an extra. Install it with: pip install 'vibenb[{extra}]'")


class SuiteError(VibenbError):
    """A suite, case table, rule or prompt that cannot be used as written."""


class PlacedError(SuiteError):
    """Mistakes in a suite's text. `places` holds the line, column and message of each, for an editor."""

    def __init__(self, message: str, places: list[tuple[int, int, str]] | None = None) -> None:
        super().__init__(message)
        self.places = places or []


class StoreError(VibenbError):
    """A stored file that cannot be read or written."""


class ConflictError(VibenbError):
    """A write refused because the file changed on disk after it was shown."""


class BudgetError(VibenbError):
    """A run refused on its estimate, before any call."""


class Interrupted(KeyboardInterrupt):
    """A cell's run that the user stopped. It halts Run All as any interrupt does, with one line and no stack."""

    def _render_traceback_(self) -> list[str]:
        return [f"\x1b[31mInterrupted\x1b[0m: {self}"]


class CallError(VibenbError):
    """One call that gave no answer.

    `fatal` means that no later call to that endpoint can succeed either; `billable`, that the server may have done
    the work all the same.
    """

    exit_code = 3

    def __init__(
        self, message: str, *, fatal: bool = False, traceback: str = "", billable: bool = False
    ) -> None:
        super().__init__(message)
        self.fatal = fatal
        self.traceback = traceback
        self.billable = billable


class TransientError(CallError):
    """A failed attempt that is worth repeating, after `delay` seconds if the server asked for a wait."""

    def __init__(
        self, message: str, *, delay: float | None = None, throttled: bool = False, reached: bool = True
    ) -> None:
        super().__init__(message)
        self.delay = delay
        self.throttled = throttled
        self.reached = reached
