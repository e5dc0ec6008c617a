"""Jinja templates: sandboxed, and with an undefined name an error."""

import json
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import jinja2
from jinja2 import meta
from jinja2.loaders import split_template_path
from jinja2.sandbox import SandboxedEnvironment

from vibenb.errors import SuiteError
from vibenb.options import as_argument
from vibenb.spec import templates
from vibenb.spec.files import shown
from vibenb.spec.identity import as_written
from vibenb.spec.yaml.source import read_merged
from vibenb.values import own_copy


class Jinja:
    def __init__(self, folders: Sequence[Path]) -> None:
        """An included file is looked for in each of the `folders`."""
        self._folders = folders
        self._environment = _Environment(
            loader=jinja2.FunctionLoader(self._load), undefined=_Undefined, finalize=_printable
        )
        self._environment.filters |= {"dump": _dump, "load": _load}
        self._compiled: dict[str, jinja2.Template] = {}
        self._names: dict[str, set[str]] = {}
        self.included: dict[Path, str] = {}
        """The text of each file that has been included so far."""
        self.includes: set[str] = set()
        """The templates met so far that include, import or extend another."""

    def variables(self, template: Any) -> set[str]:
        """Those that it reads; if it includes any, also those of each file that has been included so far."""
        with _explained({}):
            texts = [*templates.texts(template)]
            for text in texts:
                self._study(text)
        texts += () if self.includes.isdisjoint(texts) else self.included.values()
        return set().union(*map(self._names.__getitem__, texts))

    def fill(self, template: Any, values: Mapping[str, Any], cells: Mapping[str, Any]) -> Any:
        """`cells` are the values that a table holds as text."""

        def rendered(text: str) -> str:
            if text not in self._compiled:
                self._compiled[text] = self._environment.from_string(text)
            data = {name: _argument(value, cells.get(name) is value) for name, value in values.items()}
            return self._compiled[text].render(data)

        with _explained(values):
            return templates.each_text(template, rendered)

    def _study(self, text: str, name: str | None = None) -> None:
        if text in self._names:
            return
        tree = self._environment.parse(text, name)
        self._names[text] = meta.find_undeclared_variables(tree)
        for other in meta.find_referenced_templates(tree):
            self.includes.add(text)
            with suppress(jinja2.TemplateNotFound):  # It may be optional. Rendering will tell.
                if other:
                    self._load(other)

    def _load(self, name: str) -> str | None:
        paths = (folder.joinpath(*split_template_path(name)) for folder in self._folders)
        if (path := next(filter(Path.is_file, paths), None)) is None:
            return None
        if path not in self.included:
            self.included[path] = text = read_merged(path)
            self._study(text, shown(path))
        return self.included[path]


class _Undefined(jinja2.StrictUndefined):
    def __repr__(self) -> str:
        """It is an error inside a list or a mapping that is printed, too."""
        return str(self)


class _Environment(SandboxedEnvironment):
    def getattr(self, obj: Any, attribute: str) -> Any:
        """`order.items` is the order's items, where it has any, and not the method."""
        return (
            obj[attribute] if isinstance(obj, dict) and attribute in obj else super().getattr(obj, attribute)
        )


class _CellText(str):
    def __bool__(self) -> bool:
        return self.strip().lower() not in ("", "false", "0")


def _argument(value: Any, is_cell: bool) -> Any:
    """A cell that is JSON can be looked into, and still prints as it was written."""
    if is_cell and isinstance(value, str):
        data = templates.parsed(value)
        return (
            _CellText(value)
            if data is value
            else type("Cell", (type(data),), {"__str__": lambda _: value})(data)
        )
    try:
        return "" if value is None and is_cell else own_copy(as_written(as_argument(value)))
    except ValueError:
        return value


def _dump(value: Any, indent: int | None = None) -> str:
    """Nunjucks's filter, which promptfoo's prompts use."""
    return json.dumps(value, ensure_ascii=False, indent=indent, separators=(",", ": " if indent else ":"))


def _load(value: Any) -> Any:
    """promptfoo's filter, which reads JSON. A table's cell may have been read already."""
    return json.loads(value) if isinstance(value, str) else value


def _printable(value: Any) -> Any:
    if isinstance(value, jinja2.Undefined) or not (callable(value) or isinstance(value, Iterator)):
        return value
    what, advice = (
        ("function", "Call it: add `()`.") if callable(value) else ("generator", "Add `| join` or `| list`.")
    )
    raise SuiteError(f"the template prints a {what}, not its value. {advice}")


@contextmanager
def _explained(values: Mapping[str, Any]) -> Iterator[None]:
    try:
        yield
    except SuiteError:
        raise
    except jinja2.TemplateSyntaxError as error:
        place = f"line {error.lineno} of {error.name or 'the template'}"
        raise SuiteError(f"{place} is not valid Jinja: {str(error.message).rstrip('.')}.") from None
    except jinja2.TemplateNotFound as error:
        raise SuiteError(
            f"the template includes `{error.name}`, which is not there. "
            "Name a file in or below the folder of the prompt file, or of the suite."
        ) from None
    except jinja2.UndefinedError as error:
        if (name := str(error).removesuffix(" is undefined").strip("'")).isidentifier():
            raise templates.undefined(name, values) from None
        raise SuiteError(f"in the template, {error}. Add it to the case, or use `| default`.") from None
    except Exception as error:  # An expression may raise anything.
        raise SuiteError(f"the template failed with {type(error).__name__}: {error}") from None
