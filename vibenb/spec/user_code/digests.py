"""A name for the user's code that a function may run, so that an answer can tell whether it is still current.

Code in a file counts by that file and the user's files that it imports. Code in a notebook counts by its own source
and by what it names: a plain constant by its value, and any other object by the statements that made it. So does a
value that is no constant, since a run changes it or it comes from the machine.
"""

import ast
import dis
import functools
import sys
from collections.abc import Mapping
from contextlib import suppress
from enum import Enum
from pathlib import Path
from types import CodeType, FunctionType, MethodType, ModuleType
from typing import Any

from vibenb.spec.user_code import modules, objects, syntax
from vibenb.values import Json, digest

_DEEPEST = 30
_IPYTHONS = {"In", "Out", "_", "__", "___", "get_ipython", "exit", "quit", "open"}


def code_digest(code: object) -> str:
    """Changes when the user's code behind a function, class or module does, and is the same on every machine."""
    state: set[str] = set()
    while True:  # What is state shows only on the way, so the walk is repeated until it learns nothing new.
        walk = Walk(state)
        described = walk.value(code)
        if walk.state == state:
            return digest([described, sorted(walk.facts | walk.not_reloaded())])
        state = walk.state


class Walk:
    def __init__(self, state: set[str]) -> None:
        self.state = set(state)
        self.facts: set[str] = set()
        self._seen: dict[object, object] = {}
        self._files_of = functools.cache(modules.files_of)
        self.functions: list[FunctionType] = []

    def not_reloaded(self) -> set[str]:
        """Old code that this process still runs, whose answers must not pass for those of the edited file."""
        found = set()
        for namespace in self._namespaces:
            file = modules.users_file(namespace)
            if file and file in self._seen and file.is_file() and modules.may_be_behind(namespace, file):
                for old in objects.behind_their_file(namespace, file, self.functions):
                    found.add(old if isinstance(old, str) else digest(self._bytecode(old)))
        return found

    def value(self, value: Any, depth: int = 0) -> Json:
        """Plain data as it is. Any other object gives its name, and adds its code to the facts."""
        if value is None or type(value) in (str, bytes, bool, float):
            return ascii(value)
        if type(value) is int:
            return hex(value)
        if depth > _DEEPEST:
            return None
        kind = type(value)
        if issubclass(kind, Enum):
            return [self.value(kind), value.name]
        if issubclass(kind, objects.CONTAINERS):
            if ("inside", id(value)) in self._seen or objects.is_bulk(value):
                return None
            self._seen["inside", id(value)] = value
            items = [
                self.value(item, depth + 1)
                for item in list(value.items() if issubclass(kind, dict) else value)
            ]
            del self._seen["inside", id(value)]
            return sorted(items, key=digest) if issubclass(kind, set | frozenset) else items
        if kind is MethodType:
            return [self.value(value.__func__), self.value(value.__self__, depth + 1)]
        if id(value) not in self._seen:
            self._seen[id(value)] = (value, None)
            self._seen[id(value)] = (value, digest(self._object(value, depth + 1)))
        return self._seen[id(value)][1]  # type: ignore[index]

    def _object(self, value: Any, depth: int) -> Json:
        kind = type(value)
        if issubclass(kind, ModuleType):
            self._file(modules.users_file(vars(value)))
            return None
        if issubclass(kind, type):
            return self._class(value)
        if kind is FunctionType:
            return self._function(value, depth)
        if issubclass(kind, property):
            return self.value([value.fget, value.fset], depth)
        if issubclass(kind, staticmethod | classmethod):
            return self.value(value.__func__, depth)
        if issubclass(kind, functools.cached_property):
            return self.value(value.func, depth)
        attributes = objects.attributes(value)
        code = [self.value(kind), self.value(attributes.get("__wrapped__"), depth)]
        made_in_a_file = self._maker(value)
        if issubclass(kind, functools.partial):
            if made_in_a_file:
                return self.value(value.func, depth)
            named = dict(zip(objects.positional_names(value.func), value.args, strict=False))
            rest = self.value([value.func, value.args[len(named) :]], depth)
            return [rest, self._arguments(value.func, named | value.keywords, depth)]
        if made_in_a_file or not objects.is_users(kind):
            return code
        return [code, self._settings(attributes, depth)]

    def _settings(self, attributes: Mapping[str, Any], depth: int) -> Json:
        return {
            name: self.value(value, depth)
            for name, value in sorted(attributes.items())
            if f".{name}" not in self.state and not name.startswith("__")
        }

    def _arguments(self, function: object, values: Mapping[str, Any], depth: int) -> Json:
        changed = {
            name
            for node in objects.definitions_of(getattr(function, "__code__", None))
            for name in syntax.state(node)
        }
        return {name: self.value(value, depth) for name, value in values.items() if name not in changed}

    def _class(self, kind: type) -> Json:
        if not objects.is_users(kind):
            return None
        namespace, members = objects.namespace_of(kind), dict(vars(kind))
        self.state |= {
            f".{name}" for name, each in members.items() if type(each) is functools.cached_property
        }
        methods, constants = {}, {}
        if file := modules.users_file(namespace):
            self._file(file)
            self.state |= _changed_attributes(file)
        else:
            methods = {name: self.value(each) for name, each in members.items() if objects.is_written(each)}
            if not self._statements(kind.__name__, namespace):
                constants = {name: each for name, each in members.items() if type(each) in (str, int, float)}
        return [kind.__qualname__, self.value(kind.__bases__), methods, self._settings(constants, 0)]

    def _function(self, function: FunctionType, depth: int) -> Json:
        code, namespace = function.__code__, function.__globals__
        wrapped = self.value(vars(function).get("__wrapped__"), depth)
        file = modules.users_file(namespace)
        cells = {}
        for name, cell in zip(code.co_freevars, function.__closure__ or (), strict=True):
            with suppress(ValueError):  # The variable is not set yet.
                cells[name] = cell.cell_contents
        if not file and "__file__" in namespace and "_ih" not in namespace:
            # A library's decorator. Its own variables change with its version.
            self._maker(function)
            inner = [each for each in cells.values() if type(each) is FunctionType and objects.is_users(each)]
            return [function.__name__, wrapped, self.value(inner, depth)]
        nodes = objects.definitions_of(code)
        # `%%time` keeps no source, but the history has its cell.
        if not nodes and code.co_qualname == code.co_name:
            binding = syntax.making(code.co_name, namespace.get("_ih", [])).binding
            nodes = [binding] if isinstance(binding, syntax.FUNCTIONS) else []
        own = {*code.co_varnames, *code.co_cellvars}
        self.state |= {name for node in nodes for name in syntax.state(node)} - own
        if file:
            self._file(file)
            self.functions.append(function)
            source: Json = code.co_name if code.co_name != "<lambda>" else list(map(syntax.meaning, nodes))
            if "<locals>" not in code.co_qualname or self._maker(function):
                return [
                    source,
                    wrapped,
                    self.value([each for each in cells.values() if callable(each)], depth),
                ]
        else:
            source = list(map(syntax.meaning, nodes)) or self._bytecode(code)
            for node in nodes:
                self._imports(syntax.imports(node), Path.cwd())
            outside = {name for node in nodes for name in syntax.names_read(node)} - own - set(cells)
            for name in sorted(outside | objects.globals_read(code)):
                self._name(name, namespace)
        names = reversed(code.co_varnames[: code.co_argcount])
        defaults = dict(zip(names, reversed(function.__defaults__ or ()), strict=False))
        defaults |= function.__kwdefaults__ or {}
        if any(syntax.reads_the_machine(node.args) for node in nodes):
            defaults = {}
        captured = {name: self.value(value, depth) for name, value in cells.items() if name not in self.state}
        return [source, wrapped, captured, self._arguments(function, defaults, depth)]

    def _bytecode(self, code: CodeType) -> Json:
        """For code whose source is not kept, as under `exec`. This alone depends on the version of Python."""
        self.state |= {each.argval for each in dis.get_instructions(code) if each.opname == "STORE_GLOBAL"}
        constants = [
            self._bytecode(each) if type(each) is CodeType else self.value(each) for each in code.co_consts
        ]
        return [code.co_code.hex(), code.co_names, constants]

    def _name(self, name: str, namespace: Mapping[str, Any]) -> None:
        """A notebook's variable."""
        if name not in namespace or name in _IPYTHONS or (name, id(namespace)) in self._seen:
            return
        self._seen[name, id(namespace)] = namespace
        value = namespace[name]
        if objects.is_data(value):
            if not objects.is_bulk(value) and self._is_constant(name, namespace):
                self.facts.add(f"{name} {digest(self.value(value))}")
                return
        elif name not in self.state or type(value) is FunctionType:
            self.facts.add(f"{name} {digest(self.value(value))}")
        if type(value) is not FunctionType or "<locals>" in value.__code__.co_qualname:
            self._statements(name, namespace)

    def _is_constant(
        self, name: str, namespace: Mapping[str, Any], asked: frozenset[str] = frozenset()
    ) -> bool:
        made = syntax.making(name, namespace.get("_ih", []))
        if name in self.state or made.starts_empty or any(map(syntax.reads_the_machine, made.statements)):
            return False
        sources = (
            {each for statement in made.statements for each in syntax.names_read(statement)} - asked - {name}
        )
        return all(
            self._is_constant(each, namespace, asked | sources | {name})
            for each in sources
            if type(namespace.get(each, ...)) in (str, int, float, type(None))
        )

    def _statements(self, name: str, namespace: Mapping[str, Any]) -> bool:
        """Add the notebook's statements that made a variable, and say whether there are any."""
        if ("made", name) in self._seen:
            return bool(self._seen["made", name])
        statements = self._seen["made", name] = syntax.making(name, namespace.get("_ih", [])).statements
        for statement in statements:
            self.facts.add(syntax.meaning(statement))
            self._imports(syntax.imports(statement), Path.cwd())
            for each in sorted(syntax.names_read(statement)):
                self._name(each, namespace)
        return bool(statements)

    def _maker(self, value: object) -> bool:
        """Add the top-level code that made an object, and say whether that is in a file."""
        in_a_file = False
        for namespace in self._namespaces:
            for name in [name for name, held in list(namespace.items()) if held is value]:
                if file := modules.users_file(namespace):
                    tree = syntax.parse(file.read_bytes()) if file.is_file() else None
                    if tree and any(syntax.binds(statement, name) for statement in tree.body):
                        self._file(file)
                        in_a_file = True
                elif not syntax.making(name, namespace["_ih"]).is_alias:
                    self._statements(name, namespace)
        return in_a_file

    @functools.cached_property
    def _namespaces(self) -> list[Mapping[str, Any]]:
        loaded = [vars(module) for module in list(sys.modules.values()) if type(module) is ModuleType]
        return [each for each in loaded if "_ih" in each or modules.users_file(each)]

    def _file(self, first: Path | None) -> None:
        waiting = [first] if first else []
        while waiting:
            if (path := waiting.pop()) not in self._seen:
                self._seen[path] = path
                with suppress(OSError):
                    meaning, imported = read_source(path.read_bytes())
                    self.facts.add(f"{path.name} {meaning}")
                    waiting += [file for name in imported for file in self._files_of(name, path.parent)]
                    waiting += modules.packages_above(path)

    def _imports(self, names: set[str], folder: Path) -> None:
        for name in names:
            for file in modules.files_of(name, folder):
                self._file(file)


@functools.lru_cache(maxsize=4096)
def read_source(source: bytes) -> tuple[str, set[str]]:
    """A file's meaning, and what it imports."""
    tree = syntax.parse(source)
    if tree is None:
        return digest(source.replace(b"\r\n", b"\n").hex()), set()
    dynamic = b"import_module" in source or b"__import__" in source
    return syntax.meaning(tree), syntax.imports(tree, calls=dynamic)


def _changed_attributes(file: Path) -> set[str]:
    tree = syntax.parse(file.read_bytes()) if file.is_file() else None
    classes = (node for node in syntax.statements(tree) if type(node) is ast.ClassDef) if tree else ()
    methods = (node for each in classes for node in each.body if isinstance(node, syntax.FUNCTIONS))
    return {name for method in methods for name in syntax.state(method) if name.startswith(".")}


class Reach(Walk):
    """It goes further than a digest does, which takes a notebook's constant by its value wherever that came from."""

    def __init__(self, code: object) -> None:
        super().__init__(set())
        self.namespaces: dict[int, Mapping[str, Any]] = {}
        """The globals of the modules and functions that it holds, by id. Not all need still be imported."""
        self.names: dict[str, Mapping[str, Any]] = {}
        """A notebook's variables, each with the notebook's namespace."""
        if isinstance(code, Path):
            self._file(code)
        else:
            self.value(code)

    @property
    def files(self) -> list[Path]:
        return [each for each in self._seen if isinstance(each, Path)]

    def _object(self, value: Any, depth: int) -> Json:
        if issubclass(type(value), ModuleType):
            self.namespaces[id(vars(value))] = vars(value)
        elif type(value) is FunctionType:
            namespace = self.namespaces[id(value.__globals__)] = value.__globals__
            if "_ih" in namespace:
                self._name(value.__qualname__.partition(".")[0], namespace)
        elif issubclass(type(value), type) and objects.is_users(value):
            self.value([each for each in vars(value).values() if type(each) is FunctionType], depth)
        return super()._object(value, depth)

    def _name(self, name: str, namespace: Mapping[str, Any]) -> None:
        if name in self.names or name not in namespace:
            return
        self.names[name] = namespace
        super()._name(name, namespace)
        if imported := syntax.imported_from(name, namespace):
            self._imports({imported[0]}, Path.cwd())
        elif objects.is_data(namespace[name]):
            self._statements(name, namespace)

    def _statements(self, name: str, namespace: Mapping[str, Any]) -> bool:
        if name in namespace:
            self.names.setdefault(name, namespace)
        return super()._statements(name, namespace)
