"""The data files that the user's code names, such as a prompt. Nothing is run to find them."""

import ast
import glob
import itertools
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from vibenb.spec.user_code import syntax
from vibenb.spec.user_code.digests import Reach

_LONGEST_NAME = 255
_LARGEST_TEMPLATE = 2**18
_MOST_FILES = 2000
"""Of one folder or pattern."""


def trees_of(reach: Reach) -> list[ast.AST]:
    parsed = (syntax.parse(file.read_bytes()) for file in reach.files if file.is_file())
    made = (syntax.making(name, notebook.get("_ih", [])) for name, notebook in reach.names.items())
    return [*filter(None, parsed), *(statement for each in made for statement in each.statements)]


def named_by(reach: Reach, folder: Path, texts: Iterable[object] = ()) -> set[Path]:
    """Those that a text in the code or among `texts` names, from `folder` or from beside the code."""
    patterns = {glob.escape(text) for text in texts if type(text) is str}
    patterns.update(pattern for tree in trees_of(reach) for pattern in _patterns(tree))
    folders = {folder, *(file.parent for file in reach.files)}
    return {file for pattern in patterns for each in folders for file in _matching(each, pattern)}


def texts_in(reach: Reach) -> list[str]:
    nodes = (node for tree in trees_of(reach) for node in ast.walk(tree))
    return [node.value for node in nodes if type(node) is ast.Constant and type(node.value) is str]


def read(files: Iterable[Path]) -> Iterator[str]:
    """Those that are small enough to be templates."""
    for file in files:
        with suppress(OSError):
            if file.stat().st_size <= _LARGEST_TEMPLATE:
                yield file.read_text("utf-8", errors="replace")


def _patterns(tree: ast.AST) -> Iterator[str]:
    keys = set[ast.AST | None]()
    for node in ast.walk(tree):  # A node comes before its parts.
        keys.update(_keys_in(node))
        if type(node) is ast.Constant and type(node.value) is str:
            if node in keys and node.value.isidentifier():  # `reply["output"]` names no folder.
                continue
            yield node.value if node.value.startswith("*.") else glob.escape(node.value)
        elif type(node) is ast.JoinedStr:
            parts = (
                glob.escape(str(each.value)) if type(each) is ast.Constant else "*" for each in node.values
            )
            yield "".join(parts)


def _keys_in(node: ast.AST) -> Iterable[ast.AST | None]:
    match node:
        case ast.Subscript():
            return [node.slice]
        case ast.Dict():
            return node.keys
        case ast.Call(func=ast.Attribute(attr="get")):
            return node.args[:1]
    return ()


def _matching(folder: Path, pattern: str) -> Iterator[Path]:
    """A folder stands for its contents, if it lies below."""
    if len(pattern) > _LONGEST_NAME or "\n" in pattern or not pattern.strip("*./\\ "):
        return
    with suppress(OSError, ValueError):
        for name in itertools.islice(glob.iglob(pattern, root_dir=folder), _MOST_FILES):  # noqa: PTH207 (it may be absolute)
            path = (folder / name).resolve()
            inside = path.rglob("*") if path.is_dir() and folder.resolve() in path.parents else [path]
            for file in itertools.islice(inside, _MOST_FILES):
                if file.suffix not in (".py", ".pyc", ".ipynb") and file.is_file():
                    yield file
