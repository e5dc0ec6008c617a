"""Reading a promptfoo config and the files that it names."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from vibenb.errors import SuiteError
from vibenb.lazy_re import lazy
from vibenb.options import as_argument
from vibenb.providers.secrets import Scrubber
from vibenb.spec.files import read_text, shown
from vibenb.spec.yaml.source import Source

DATA = (".json", ".yaml", ".yml")
CODE = lazy(r"[^\n]*\.(py|[cm]?[jt]s|rb|go|sh)(:[\w.:]+)?")
_DEEPEST = 64


class Gap(SuiteError):
    """Something that does not convert. Its message says what to write instead."""


def load(path: Path) -> Any:
    """The value in a JSON, JSONL or YAML file."""
    text, kind = read_text(path), path.suffix.lower()
    if kind == ".jsonl":
        text = f"[{','.join(line for line in text.split(chr(10)) if line.strip())}]"
    elif kind != ".json":
        text = json.dumps(as_argument(Source(shown(path), text).load()))
    try:
        return json.loads(text, parse_float=_as_javascript)
    except (ValueError, RecursionError) as error:
        raise SuiteError(f"{shown(path)} is not valid JSON: {error}. Repair it.") from None


def _as_javascript(text: str) -> float:
    """To promptfoo, `1.0` is the number that prints as `1`."""
    return int(value) if (value := float(text)).is_integer() else value


def is_file(value: Any) -> bool:
    return isinstance(value, str) and value.startswith("file://")


def as_list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [] if value is None else [value]


def mapping(value: Any, what: str) -> dict[str, Any]:
    if value is not None and not isinstance(value, dict):
        raise SuiteError(
            f"{what} should be a mapping of `key: value` lines. Correct it in promptfoo's config."
        )
    return value or {}


def number(value: Any, what: str) -> float | None:
    if value is None or isinstance(value, int | float):
        return value
    raise Gap(f"{what} is `{value}`, which is no number. Write the check under `expect`.")


@dataclass
class Config:
    path: Path
    data: dict[str, Any] = field(default_factory=dict)
    notes: dict[str, None] = field(default_factory=dict)
    """What the user should know, although no case could pass by it. Each is said once."""
    copied: dict[Path, None] = field(default_factory=dict)
    """The files that were read."""
    in_use: set[Path] = field(default_factory=set)
    """Those of them that the suites go on reading."""
    secrets: Scrubber = field(default_factory=lambda: Scrubber({}))

    @classmethod
    def read(cls, path: Path) -> "Config":
        if CODE.fullmatch(path.name):
            raise SuiteError(
                f"{shown(path)} is code, which the import does not run. Save its config as YAML or JSON."
            )
        config = cls(path)
        config.data = mapping(config.data_in(path), shown(path))
        config.copied.pop(path)
        return config

    def note(self, text: str) -> None:
        self.notes[text] = None

    def files(self, name: str, folder: Path | None = None) -> list[Path]:
        """The file of this name, whether or not it exists, or those that the pattern fits."""
        name, folder = name.removeprefix("file://"), folder or self.path.parent
        path = folder / name
        if path.exists() or not re.search(r"[*?[]", name):
            return [path]
        start = Path(path.anchor) if Path(name).is_absolute() else folder
        pattern = re.sub(r"(?<=[^/])\*\*+|\*\*+(?=[^/])", "*", path.relative_to(start).as_posix())
        return sorted(filter(Path.is_file, start.glob(pattern))) or [path]

    def learn_keys(self, value: Any) -> None:
        self.secrets.learn(_possible_keys(value))

    def text_in(self, path: Path) -> str:
        self.copied[path] = None
        self.learn_keys(text := read_text(path))
        return text

    def data_in(self, path: Path) -> Any:
        self.copied[path] = None
        data = self._dereferenced(root := load(path), root, path, 0)
        self.learn_keys(data)
        return data

    def contents(self, value: Any) -> Any:
        """The value, with each `file://` in it replaced by what that file holds."""
        if isinstance(value, dict):
            return {key: self.contents(item) for key, item in value.items()}
        if isinstance(value, list):
            return [self.contents(item) for item in value]
        if not is_file(value):
            return value
        if CODE.fullmatch(value):
            raise Gap(f"`{value}` is code, which the import does not run. Write out what it returns.")
        found = [
            self.data_in(path) if path.suffix.lower() in DATA else self.text_in(path).strip()
            for path in self.files(value)
        ]
        return found[0] if len(found) == 1 else [item for each in found for item in as_list(each)]

    def _dereferenced(self, value: Any, root: Any, file: Path, depth: int) -> Any:
        """A `$ref` that leads nowhere in its file is a JSON Schema's own, and stays."""
        if depth > _DEEPEST:
            raise SuiteError(f"{shown(file)}: a `$ref` leads back to itself, or this is nested too deep.")
        if isinstance(value, list):
            return [self._dereferenced(item, root, file, depth + 1) for item in value]
        if not isinstance(value, dict):
            return value
        own = {key: self._dereferenced(item, root, file, depth + 1) for key, item in value.items()}
        if not isinstance(reference := own.get("$ref"), str) or reference.startswith(("http:", "https:")):
            return own
        name, _, pointer = reference.removeprefix("file://").partition("#")
        if name:
            file = file.parent / name
            self.copied[file], root = None, load(file)
        elif not pointer or (file.suffix == ".json" and pointer.startswith(("/$defs/", "/definitions/"))):
            return own
        target = root
        try:
            for step in pointer.split("/")[1:]:
                step = step.replace("~1", "/").replace("~0", "~")
                target = target[int(step) if isinstance(target, list) else step]
        except (LookupError, TypeError, ValueError):
            return own
        del own["$ref"]
        target = self._dereferenced(target, root, file, depth + 1)
        return target | own if isinstance(target, dict) else target


def _possible_keys(value: Any, name: str = "", is_setting: bool = False) -> Iterator[tuple[str, str]]:
    """Each text that may be a key, with its name. Outside of settings a name says nothing: it may be test data."""
    if isinstance(value, dict):
        for key, item in value.items():
            yield from _possible_keys(item, key, key != "vars" and (is_setting or key in ("config", "env")))
    elif isinstance(value, list):
        for item in value:
            yield from _possible_keys(item, name, is_setting)
    elif isinstance(value, str):
        yield from (("", word) for word in re.findall(r"[\w-]{20,}", value))
        if (is_setting or name == "id") and "{{" not in value and not name.endswith("Envar"):
            yield re.sub(r"(?<=[a-z])(?=[A-Z])", "_", name), value
