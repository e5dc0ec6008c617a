"""What Python source says, read without running it."""

import ast
import functools
import sys
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from msgspec import Struct

from vibenb.values import digest

FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.Lambda)
_MUTATORS = {
    *("append", "appendleft", "extend", "insert", "add", "update", "setdefault"),
    *("pop", "popleft", "popitem", "remove", "discard", "clear", "sort", "reverse"),
}
_OF_THE_MACHINE = {
    *("environ", "getenv", "getpass", "dotenv_values", "userdata", "get_password"),
    *("time", "monotonic", "perf_counter", "now", "today", "uuid4", "random", "getpid"),
    *("getcwd", "cwd", "home", "abspath", "resolve", "expanduser", "mkdtemp", "gettempdir", "__file__"),
}
_CONSTRUCTORS = ("__init__", "__post_init__", "model_post_init")


@functools.lru_cache(maxsize=256)
def parse(source: str | bytes) -> ast.Module | None:
    try:
        return compile(source, "<source>", "exec", ast.PyCF_ONLY_AST, dont_inherit=True)  # type: ignore[return-value]
    except (SyntaxError, ValueError, RecursionError, Warning):
        return None


def meaning(tree: ast.AST) -> str:
    """A digest that layout, comments and the version of Python do not change, as they do `ast.dump`."""
    words: list[str] = []
    waiting: list[object] = [tree]
    while waiting:
        node = waiting.pop()
        if type(node) is ast.Constant:
            words.append(hex(node.value) if type(node.value) is int else ascii(node.value))
        elif isinstance(node, ast.AST):
            fields = [(name, value) for name in node._fields if (value := getattr(node, name, None))]
            words.append(f"{type(node).__name__}({','.join(name for name, _ in fields)})")
            if type(node) is ast.JoinedStr:  # Some versions pad an f-string with empty text.
                waiting.append([part for part in node.values if getattr(part, "value", None) != ""])
            else:
                waiting += [value for _, value in fields]
        elif type(node) is list:
            words.append(f"[{len(node)}")
            waiting += node
        else:
            words.append(str(node))
    return digest(words)


def statements(tree: ast.AST) -> Iterator[ast.AST]:
    """At any depth. It is much quicker than a walk through every expression."""
    yield tree
    for block in ("body", "orelse", "finalbody", "handlers", "cases"):
        if type(inner := getattr(tree, block, None)) is list:
            for each in inner:
                yield from statements(each)


def imports(tree: ast.AST, *, calls: bool = True) -> set[str]:
    """Every dotted name that may be a module which it imports. A relative one keeps its dots.

    `calls` also looks for `importlib.import_module("name")`.
    """
    found = set()
    for node in ast.walk(tree) if calls else statements(tree):
        if type(node) is ast.Import:
            found |= {alias.name for alias in node.names}
        elif type(node) is ast.ImportFrom:
            base = "." * node.level + (f"{node.module}." if node.module else "")
            found |= {base + alias.name for alias in node.names}
        elif type(node) is ast.Call and _last_name(node.func) in ("import_module", "__import__"):
            found |= {str(first.value) for first in node.args[:1] if type(first) is ast.Constant}
    return found


def names_read(tree: ast.AST) -> set[str]:
    return {node.id for node in ast.walk(tree) if type(node) is ast.Name and type(node.ctx) is ast.Load}


def reads_the_machine(tree: ast.AST) -> bool:
    """Whether it asks for something that another machine, or a later moment, answers differently."""
    names = set(map(_last_name, ast.walk(tree)))
    return bool(names & _OF_THE_MACHINE) and not names & {
        "read",
        "read_text",
    }  # A file reads the same anywhere.


def is_set_once(name: str, tree: ast.AST) -> bool:
    return sum(type(n) is ast.Name and n.id == name and type(n.ctx) is ast.Store for n in ast.walk(tree)) == 1


def state(function: ast.AST) -> set[str]:
    """The variables, and as `.name` the attributes, that a function changes as it runs.

    What a constructor sets is no state, unless it comes from the machine.
    """
    nodes: Iterable[ast.AST] = ast.walk(function)
    if getattr(function, "name", "") in _CONSTRUCTORS:
        settings = [node for node in nodes if isinstance(node, ast.Assign | ast.AnnAssign)]
        nodes = (part for node in settings if reads_the_machine(node) for part in ast.walk(node))
    found = set()
    for node in nodes:
        if isinstance(node, ast.Global | ast.Nonlocal):
            stored = (each for each in ast.walk(function) if type(each) is ast.Name)
            found |= {each.id for each in stored if type(each.ctx) is not ast.Load} & set(node.names)
        elif changed := _changed(node):
            while type(changed) is ast.Subscript:
                changed = changed.value
            found.add(f".{changed.attr}" if type(changed) is ast.Attribute else _last_name(changed))
    return found


class Making(Struct, frozen=True):
    """The top-level statements that gave a name its value."""

    binding: ast.stmt | None
    """None for a name that is imported."""
    changes: list[ast.stmt]

    @property
    def statements(self) -> list[ast.stmt]:
        return [self.binding, *self.changes] if self.binding else self.changes

    @property
    def is_alias(self) -> bool:
        return type(getattr(self.binding, "value", None)) is ast.Name

    @property
    def starts_empty(self) -> bool:
        """Such a list or dict may be filled by any code that is handed it."""
        match getattr(self.binding, "value", None):
            case ast.List(elts=[]) | ast.Dict(keys=[]):
                return True
        return False


def making(name: str, cells: list[str]) -> Making:
    """From the cells that a kernel has run, oldest first. Of a change that was run again, the last counts."""
    changes: dict[str, ast.stmt] = {}
    for tree in (parse_cell(cell) for cell in reversed(cells) if name in cell):
        after: list[ast.stmt] = []
        for statement in reversed(tree.body if tree else []):
            if binds(statement, name):
                # The cell that makes an object may go on to set it up, as with `graph.add_node(...)`.
                calls = [each for each in after if type(each) is ast.Expr and _root(each.value) == name]
                return Making(statement, [*changes.values(), *calls])
            after.append(statement)
            for place in _places_changed(statement, name):
                changes.setdefault(place, statement)
    return Making(None, list(changes.values()))


def imported_from(name: str, notebook: Mapping[str, Any]) -> tuple[str, str] | None:
    """The module and the name in it, if a notebook's variable was last set by `from module import ...`."""
    cells = reversed(notebook.get("_ih", []))
    for tree in (parse_cell(cell) for cell in cells if name in cell or "import *" in cell):
        for statement in reversed(tree.body if tree else []):
            if binds(statement, name):
                return None
            for node in _top_level(statement):
                if type(node) is ast.ImportFrom and node.module:
                    for alias in node.names:
                        if (alias.asname or alias.name) == name:
                            return node.module, alias.name
                        if alias.name == "*" and (
                            node.module not in sys.modules or hasattr(sys.modules[node.module], name)
                        ):
                            return node.module, name
    return None


def parse_cell(cell: str) -> ast.Module | None:
    tree = parse(cell)
    match tree.body if tree else None:
        case [ast.Expr(ast.Call(args=[ast.Constant("time" | "capture"), _, ast.Constant(str(body))]))]:
            return parse(body)
    return tree


def binds(statement: ast.stmt, name: str) -> bool:
    """Whether it assigns or defines the name. An import does neither."""
    return any(
        node.id == name and type(node.ctx) is ast.Store
        if type(node) is ast.Name
        else isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef) and node.name == name
        for node in _top_level(statement)
    )


def _places_changed(statement: ast.stmt, name: str) -> Iterator[str]:
    for node in _top_level(statement):
        if (changed := _changed(node)) and _root(changed) == name:
            yield meaning(node)
        elif isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef) and name in map(
            _root, node.decorator_list
        ):
            yield node.name


def _top_level(node: ast.AST) -> Iterator[ast.AST]:
    yield node
    if not isinstance(node, (*FUNCTIONS, ast.ClassDef, ast.comprehension)):
        for child in ast.iter_child_nodes(node):
            yield from _top_level(child)


def _changed(node: ast.AST) -> ast.expr | None:
    """What this node changes in place."""
    if isinstance(node, ast.Attribute | ast.Subscript) and type(node.ctx) is not ast.Load:
        return node
    if type(node) is ast.Call and type(node.func) is ast.Attribute and node.func.attr in _MUTATORS:
        return node.func.value
    return None


def _root(node: ast.AST) -> str:
    while isinstance(node, ast.Attribute | ast.Subscript | ast.Call):
        node = node.func if isinstance(node, ast.Call) else node.value
    return _last_name(node)


def _last_name(node: ast.AST) -> str:
    return node.id if type(node) is ast.Name else node.attr if type(node) is ast.Attribute else ""
