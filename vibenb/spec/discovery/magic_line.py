"""The first line of a `%%vibecheck` cell."""

import argparse
import re
import shlex
import textwrap
from collections.abc import Iterable
from typing import Literal, NamedTuple, NoReturn

from msgspec import Struct

from vibenb.errors import UsageError
from vibenb.wording import suggest

MAGIC = "%%vibecheck"

_WITH_VALUE = ("--var", "--runs", "--case", "--targets", "--out", "--variant")
_SWITCHES = ("--fresh", "--yes", "--replay", "--record")


class MagicLine(Struct, frozen=True):
    suite: str
    variables: dict[str, str]
    runs: int | Literal["auto"] | None
    cases: tuple[str, ...]
    targets: tuple[str, ...]
    fresh: bool
    out: str | None
    variant: str | None
    yes: bool
    replay: bool
    record: bool

    @property
    def ignored_options(self) -> str:
        """The options that would change the run, and that CI ignores, as they could be typed."""
        words = [word for name, value in self.variables.items() for word in ("-v", f"{name}={value}")]
        words += ["--runs", str(self.runs)] if self.runs else []
        words += [word for case in self.cases for word in ("--case", case)]
        words += ["--targets", ",".join(self.targets)] if self.targets else []
        switches = {"--fresh": self.fresh, "--replay": self.replay, "--record": self.record}
        words += [switch for switch, given in switches.items() if given]
        return shlex.join(words)


class MagicCell(NamedTuple):
    line: str
    """What follows `%%vibecheck`."""
    body: str
    lines_above: int
    """How many lines of the cell come before the body."""


def split_cell(source: str) -> MagicCell | None:
    """Split a `%%vibecheck` cell as IPython does; None for any other cell."""
    if not re.match(rf"\s*{MAGIC}(?!\S)", source):
        return None
    lines = (source if source.endswith("\n") else source + "\n").splitlines(keepends=True)
    blank = next(index for index, line in enumerate(lines) if line.strip())
    first, _, body = textwrap.dedent("".join(lines[blank:])).partition("\n")
    return MagicCell(first.strip().removeprefix(MAGIC).strip(), body, blank + 1)


def parse_variables(pairs: Iterable[str]) -> dict[str, str]:
    """Split each at its first `=`. Values stay text, and the last of a name wins."""
    variables = {}
    for pair in pairs:
        name, equals, value = pair.partition("=")
        if not name.strip() or not equals:
            raise UsageError(f"`{pair}` does not set a variable. Write KEY=VALUE, such as tone=formal.")
        variables[name.strip()] = value
    return variables


def parse_runs(text: str) -> int | Literal["auto"]:
    if text == "auto":
        return "auto"
    if not re.fullmatch("0*[1-9][0-9]{0,8}", text):
        raise UsageError(f"--runs takes a whole number from 1, or auto, not `{text}`.")
    return int(text)


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise UsageError(f"{MAGIC}: {message.removeprefix('argument ')}.")


def parse_line(line: str) -> MagicLine:
    """Read what follows `%%vibecheck`."""
    parser = _Parser(prog=MAGIC, add_help=False, allow_abbrev=False)
    parser.add_argument("suite", nargs="?")
    for option in _WITH_VALUE:
        parser.add_argument(*(["-v"] if option == "--var" else []), option, action="append", default=[])
    for option in _SWITCHES:
        parser.add_argument(option, action="store_true")
    given, extra = parser.parse_known_args(split_words(line))
    for word in extra:
        if word.startswith("-"):
            advice = suggest(word.partition("=")[0], ("-v", *_WITH_VALUE, *_SWITCHES))
            raise UsageError(f"{MAGIC} has no option `{word}`. {advice}")
        raise UsageError(
            f"{MAGIC} takes one suite id, so `{word}` is left over. Put text with spaces in quotes."
        )
    if not given.suite:
        raise UsageError(f"{MAGIC} needs a suite id, such as: {MAGIC} invoices")
    if given.out and not given.out[-1].isidentifier():
        raise UsageError(f"--out takes the name of a Python variable, not `{given.out[-1]}`.")
    targets = tuple(filter(None, map(str.strip, ",".join(given.targets).split(","))))
    if (given.targets and not targets) or "" in given.variant:
        raise UsageError(f"{'--variant' if '' in given.variant else '--targets'} needs a name.")
    if given.replay and (given.fresh or given.record):
        raise UsageError("--replay makes no call, so it cannot go with --fresh or --record. Remove one.")
    return MagicLine(
        suite=given.suite,
        variables=parse_variables(given.var),
        runs=parse_runs(given.runs[-1]) if given.runs else None,
        cases=tuple(given.case),
        targets=targets,
        fresh=given.fresh,
        out=given.out[-1] if given.out else None,
        variant=given.variant[-1] if given.variant else None,
        yes=given.yes,
        replay=given.replay,
        record=given.record,
    )


def split_words(line: str) -> list[str]:
    """Split as a shell does, but keep backslashes. A `#` that starts a word starts a comment."""
    lexer = shlex.shlex(line, posix=True)
    lexer.whitespace_split, lexer.commenters, lexer.escape = True, "", ""
    words: list[str] = []
    try:
        while not line[lexer.instream.tell() :].lstrip().startswith("#"):  # type: ignore[attr-defined]
            if (word := lexer.get_token()) is None:
                break
            words.append(word)
    except ValueError:
        raise UsageError(f"A quote on the {MAGIC} line is not closed. Close it.") from None
    return words
