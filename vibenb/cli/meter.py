"""Progress on stderr."""

import sys
import time

import click

from vibenb.reports.text import safe, width_of

_LOG_EVERY = 15.0


class Meter:
    """A bar on a terminal; in a log, a line now and then."""

    def __init__(self) -> None:
        self._live, self._logged = bool(sys.stderr and sys.stderr.isatty()), time.monotonic()
        self._wipe = ""

    def show(self, label: str, done: int, total: int) -> None:
        text = safe(label, 40)
        if total and self._live:
            filled = 20 * done // total
            text += f" {'━' * filled}{'┄' * (20 - filled)}"
        if total:
            text += f" {done:,} of {total:,}"
        if self._live:
            click.echo(self._wipe + text, err=True, nl=False)
            # With spaces, since a notebook's `!nbvibe` knows no code for erasing a line.
            self._wipe = f"\r{' ' * width_of(text)}\r"
        elif time.monotonic() - self._logged > _LOG_EVERY:
            self._logged = time.monotonic()
            click.echo(text, err=True)

    def clear(self) -> None:
        if self._wipe:
            click.echo(self._wipe, err=True, nl=False)
        self._wipe = ""

    def count(self, doing: str, done: int, total: int) -> None:
        """One stage of a bulk edit. Its bar goes when the stage ends."""
        if done < total:
            self.show(doing, done, total)
        else:
            self.clear()
