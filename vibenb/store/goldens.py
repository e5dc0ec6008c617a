"""Blessed outputs, and the rules added to them by a click."""

from collections.abc import Collection, Mapping
from typing import ClassVar

from vibenb.errors import StoreError
from vibenb.store import files
from vibenb.store.record_folder import CaseRecord, RecordFolder
from vibenb.values import Json, digest


class Golden(CaseRecord, kw_only=True):
    area: ClassVar[str] = "goldens"
    source: dict[str, Json] | None = None
    """The case's own data, as format 1 kept it. Now it is `{}` for a case that has none, or kept as the only copy."""
    case_digest: str = ""
    """Of the case's own data when it was blessed. With neither this nor `source`, the golden holds for any data."""
    variables: list[str] | None = None
    """The variables that the digest covers: those that a prompt's templates read. None is all."""
    listed: bool = False
    """For a case with no data of its own: its suite listed it, so it goes when it is taken off the list."""
    returned: str = ""
    """For a function: whether it returned `text` or `data`. Empty where either will do."""
    output: Json

    @property
    def stands_alone(self) -> bool:
        """Made from an id alone, by `eval` or an import. For a function, that is a case beside the listed ones."""
        return not (self.source or self.case_digest or self.listed)

    def is_of(self, own: Mapping[str, Json], used: Collection[str] | None) -> bool:
        """Whether a case with this data is the one that was blessed. `used` are the variables that it reads."""
        if self.case_digest:
            return self.case_digest == digest_of_case(own, self.variables)
        own = {key: value for key, value in own.items() if key != "files"}  # Format 1 knew only their names.
        return self.source is None or digest_of_case(self.source, used) == digest_of_case(own, used)

    def remember(self, own: Mapping[str, Json], used: list[str] | None) -> None:
        """Tie it to a case's data, and keep none of that text."""
        self.source, self.variables = (None, used) if own else ({}, None)
        self.case_digest = digest_of_case(own, used) if own else ""


def require_one_each(goldens: RecordFolder[Golden]) -> None:
    """Two files of one case that differ. Only the user knows which is right."""
    for paths in goldens.doubles():
        old, new = (files.decode(files.read_bytes(path) or b"", Golden, path).output for path in paths)
        if digest(old) != digest(new):
            raise StoreError(
                f"{paths[0]} and {paths[1]} are goldens of one case, and differ. That comes of merging a branch "
                "from release 0.1.0. Delete the one that is wrong."
            )


def digest_of_golden(output: Json, returned: str) -> str:
    return digest([output, returned] if returned else output)


def digest_of_case(own: Mapping[str, Json], variables: Collection[str] | None) -> str:
    """Of a case's own data, but of its variables only these; None is all."""
    kept = {
        name: value
        for name, value in own.get("variables", {}).items()
        if variables is None or name in variables
    }
    return digest({**own, "variables": kept})


class ClickedRule(CaseRecord, kw_only=True):
    """`case` is empty for a rule of the whole suite."""

    area: ClassVar[str] = "rules"
    path: str
    rule: dict[str, Json]

    @property
    def key(self) -> str:
        return f"{self.case}\n{self.path}"
