"""What a suite may ask of any check, and the registry that finds a check's class by its `type`."""

import functools
import importlib
import inspect
import operator
import pkgutil
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from typing import TYPE_CHECKING, Annotated, Any, ClassVar, Final, Self

from pydantic import AfterValidator, ConfigDict, Field, GetJsonSchemaHandler, TypeAdapter

from vibenb.diffing.parts import check_path, is_path
from vibenb.errors import SuiteError
from vibenb.options import Options, Text, problem
from vibenb.outcome import MEANING
from vibenb.spec import templates
from vibenb.values import Json, digest
from vibenb.wording import suggest

if TYPE_CHECKING:
    from importlib.metadata import EntryPoint

    from vibenb.spec.resolved import ModelChoice

GROUP: Final = "vibenb.checks"
"""The group of entry points that plugins join, and the package that holds the built-in checks."""

Lookup = Callable[[Any], Any]


def _path(text: str) -> str:
    try:
        check_path(text)
    except SuiteError as error:
        raise problem(str(error)) from None
    return text


Context = Annotated[Text, AfterValidator(lambda text: _path(text) if is_path(text) else text)]
"""A text, or a path that begins with `$`. `Subject.context` reads either."""


def _with_type(schema: dict[str, Json], kind: Any) -> None:
    about = schema.get("description", kind.type).partition("\n")[0]
    schema["properties"] = {"type": {"const": kind.type, "description": about}, **schema["properties"]}
    schema["required"] = ["type", *schema.get("required", ())]


class Check(Options):
    """A check's fields are its options; those of this class are options of every check.

    To write one, subclass `LocalCheck`, `ModelCheck` or `CallingCheck` from `vibenb.checks`.
    """

    model_config = ConfigDict(json_schema_extra=_with_type)

    type: ClassVar[str]
    filled: ClassVar[tuple[str, ...]] = ()
    """The options in which `{{name}}` stands for the case's value. `Subject.fill` fills it in."""
    scored: ClassVar[bool] = False
    """Its outcomes have a `score`, so it takes `min`."""
    calls_out: ClassVar[bool] = False
    """It calls a model or the user's code."""
    needs_golden: ClassVar[bool] = False
    """Without a golden the case is unreviewed, and `judge` is not called."""
    reads_golden: ClassVar[bool] = False
    """Its verdict can change with the golden."""
    reads_case: ClassVar[bool] = False
    """It may read any variable of the case."""
    takes_case: ClassVar[bool] = False
    """Its `code` may be given the case, and so read its variables."""
    reads_expected: ClassVar[bool] = False
    """It takes the case's `expected` from the case itself."""
    dialect: ClassVar[str] = ""
    """Set by `Dialects` on a check that is to be judged as another tool means it. It is in no fingerprint."""
    reply: ClassVar[int] = 0
    """Set on a check that a turn of a conversation has: which of the model's replies it judges, from 1."""
    decider: ClassVar[Any] = None
    """Set by the engine on a check that `judges_meaning`."""

    name: Text | None = Field(None, min_length=1, description="Its label, its column and its key in `gate`.")
    path: Annotated[Text, AfterValidator(_path)] | None = Field(
        None, min_length=1, description="The part to judge: in the output, or under `$trace` or `$meta`."
    )
    min: float | None = Field(None, description="The least score that passes.")

    @property
    def least_score(self) -> float | None:
        """`min`, unless the check has another meaning for that."""
        return self.min

    def prepare(self, lookup: Lookup, diff_schema: Any) -> None:
        """Called once before any call: import, compile and keep what judging needs, under `self._names`.

        `lookup` turns a name into the user's object; `diff_schema` is the suite's. Raises SuiteError.
        """

    @classmethod
    def restored(cls, options: Mapping[str, Json], diff_schema: Json) -> Self:
        """The check whose `options()` these are, ready to judge."""
        check = cls.model_validate({name: value for name, value in options.items() if name != "type"})
        check.prepare(lambda value: value, diff_schema)
        return check

    def options(self) -> dict[str, Json]:
        """`type` and every option that affects the verdict, as JSON. Its digest is the check's fingerprint."""
        return self._stated()

    def _stated(self, *left_out: str) -> dict[str, Json]:
        """Defaults are left out, so that spelling one out, or a new option, does not change a fingerprint."""
        stated = self.model_dump(exclude={"name", *left_out}, exclude_defaults=True)
        return {"type": self.type, **stated, **(self.decider.options if self.decider else {})}

    def judges_meaning(self, clicked: Mapping[str, Mapping[str, Json]]) -> bool:
        """Whether it needs the suite's decider, in a case that has these clicked rules."""
        return False

    def describe(self) -> str:
        """A few words for a table: `contains "refund"`."""
        return self.type

    @property
    def diff_schema(self) -> Json:
        """Labels for the review, once it is prepared. They are not among the options."""
        return None

    @property
    def parses_json(self) -> bool:
        """Whether it reads even the reply `4` as a number."""
        return False

    @property
    def asks(self) -> "ModelChoice | None":
        """The model that it states, whose name is empty if it takes the case's. None if it asks no model."""
        return self.decider.asks if self.decider else None

    @property
    def criterion(self) -> str:
        """A digest of what a judge is asked, whichever model is asked. Empty for any other check."""
        return self.meaning_criterion if self.decider else ""

    @property
    def meaning_criterion(self) -> str:
        """Its `criterion` once it has a decider, whichever that is."""
        return MEANING + digest([self.type, self.model_dump(include={"path", "context"})])

    @property
    def code(self) -> Any:
        """The user's function that it calls, or its name."""
        return None

    def references(self) -> list[str]:
        """Every name of a Python object that it holds."""
        return [self.code] if isinstance(self.code, str) else []

    def paths(self) -> list[str]:
        """Each part that it reads, beside the whole output. A secret there fails the case."""
        context = getattr(self, "context", None)
        return [
            each for each in (self.path, isinstance(context, str) and is_path(context) and context) if each
        ]

    def tools(self) -> list[str]:
        """The tools that it names, which a prompt must offer."""
        return []

    def ruled_out(self) -> list[tuple[str, str]]:
        """Each of its `tools` that must not be called, with each argument that it names, or an empty one."""
        return []

    def templates(self) -> list[str]:
        return [text for name in self.filled if (text := getattr(self, name))]

    def slips(self, strict: bool) -> dict[str, str]:
        """What to say of each name that it holds in braces, but would not fill. `strict` counts single braces."""
        return templates.slips(self.templates(), single=strict)

    def check_variable(self, name: str, value: Any) -> None:
        """Raises SuiteError for a case's value that cannot stand in its `{{name}}`."""

    def accepting(self, answers: list[str]) -> Self:
        """This check, for a case that has these right answers beside its `expected`."""
        return self

    def taught(self, labels: Iterable[Any]) -> Self:
        """This check, with promoted labels (`input`, `output`, `passed`, `reason`) as its examples."""
        return self

    def parts(self) -> list[tuple[tuple[str, ...], Self]]:
        """Checks that each hold some of its options, with where those are written, so the editor marks each."""
        return [(("value" if "value" in self.model_fields_set else "type",), self)]


@functools.cache
def built_in() -> dict[str, type[Check]]:
    """Each class in `vibenb/checks/` that states a `type`. A module named `_name` is left unloaded."""
    return {each.type: each for module in _modules() for each in _checks_in(module)}


@functools.cache
def _modules() -> list[str]:
    found = pkgutil.iter_modules(importlib.import_module(GROUP).__path__)
    return [each.name for each in found if not each.name.startswith("_")]


def _checks_in(module: str) -> "Iterable[type[Check]]":
    return filter(_is_check, vars(importlib.import_module(f"{GROUP}.{module}")).values())


def _is_check(kind: Any) -> bool:
    return inspect.isclass(kind) and Check in kind.__mro__ and "type" in vars(kind)


def _installed() -> "dict[str, EntryPoint]":
    from importlib.metadata import entry_points

    return {point.name: point for point in entry_points(group=GROUP)}


def names() -> list[str]:
    return list(dict.fromkeys([*built_in(), *_installed()]))


@functools.cache
def find(name: str) -> type[Check]:
    """Raises SuiteError for a check that is unknown, or whose plugin is broken."""
    # Loading every module would slow each command, so the likeliest come first.
    for module in sorted(_modules(), key=lambda each: (each != name, each != "text")):
        for each in _checks_in(module):
            if each.type == name:
                return each
    if (point := _installed().get(name)) is None:
        raise SuiteError(f"unknown check `{name}`. {suggest(name, names())}")
    plugin = f"the plugin `{point.value}` for the check `{name}`"
    try:
        kind: type[Check] = point.load()
    except Exception as error:
        raise SuiteError(f"{plugin} cannot be loaded: {error!r}. Mend or reinstall it.") from None
    if not (_is_check(kind) and kind.type == name and hasattr(kind, "judge")) or inspect.isabstract(kind):
        raise SuiteError(
            f"{plugin} should be a LocalCheck, ModelCheck or CallingCheck with `type = {name!r}` "
            "and each method that its base asks for."
        )
    return kind


def read_check(written: Any) -> Check:
    """A check as a suite states it. Raises what a pydantic validator may."""
    if isinstance(written, Check):
        return written
    if not isinstance(written, Mapping):
        raise problem("should be a mapping of `key: value` lines.")
    if "type" not in written:
        raise problem("a check needs a `type`, such as `type: contains`.")
    try:
        kind = find(str(written["type"]))
    except SuiteError as error:
        raise problem(str(error), "type") from None
    return kind.model_validate({name: value for name, value in written.items() if name != "type"})


def plain_golden(path: str | None = None) -> Check:
    """`type: golden`, which a case gets where it has no check."""
    return find("golden").model_construct(path=path)


def listed_in_schema(_: Any, handler: GetJsonSchemaHandler) -> dict[str, Json]:
    """The JSON Schema of a written check: every check that can be loaded."""
    kinds = []
    for name in names():
        with suppress(SuiteError):
            kinds.append(find(name))
    return {"oneOf": handler(TypeAdapter(functools.reduce(operator.or_, kinds)).core_schema)["anyOf"]}


class Dialects:
    """Marks checks as wobble or promptfoo mean them. Checks that were one object stay one."""

    def __init__(self) -> None:
        self._made: dict[tuple[int, str], tuple[Check, Check]] = {}
        """The original is kept too, so that no other object takes its id."""

    def recast(self, check: Check, dialect: str | None) -> Check:
        if not dialect or check.dialect:
            return check
        if (id(check), dialect) not in self._made:
            self._made[id(check), dialect] = check, check.model_copy(update={"dialect": dialect})
        return self._made[id(check), dialect][1]

    def of_wobble(self, checks: Iterable[Check]) -> list[Check]:
        return [self.recast(check, "wobble") for check in checks]
