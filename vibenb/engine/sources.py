"""What made a suite's answers, as the project's files say it, so that a later edit shows with no code being run."""

import ast
import functools
from collections.abc import Collection, Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Final

from vibenb.engine.functions import remembered
from vibenb.errors import SuiteError
from vibenb.spec import templates
from vibenb.spec.definition import Definition
from vibenb.spec.discovery.notebooks import code_cells
from vibenb.spec.extras import EXTRAS
from vibenb.spec.identity import as_written
from vibenb.spec.suite import PARAMETERS
from vibenb.spec.user_code import named_files, syntax
from vibenb.spec.user_code.digests import Reach
from vibenb.values import digest

if TYPE_CHECKING:
    from vibenb.engine.planning.plan import Plan
    from vibenb.engine.results import SuiteResult

_KEYS: Final = (
    "prompt",
    "prompt_file",
    "template",
    "model",
    "provider",
    "base_url",
    *EXTRAS,
    "function",
    "inputs",
    "input",
    "tool_results",
    *PARAMETERS,
)
_WRITES: Final = {
    "write",
    "write_text",
    "write_bytes",
    "dump",
    "to_csv",
    "connect",
    "basicConfig",
    "FileHandler",
}


_FINDS_BY_NAME: Final = {"globals", "locals", "vars", "getattr", "getmembers", "eval", "exec", "__dict__"}


def sources_of(plan: "Plan") -> dict[str, dict[str, str]]:
    """For `SuiteInfo.sources`. What the run overrides is left out, as the suite may well be given that next."""
    resolved, definition, spec = plan.resolved, plan.definition, plan.definition.spec
    keys = written_keys(definition) if definition.file else {}
    if resolved.function is not None:
        shaping, left_out = set(spec.variables), ["model", "provider", "base_url", *EXTRAS]
    else:
        shaping = {*resolved.used} - {
            name for each in plan.specs for name in templates.variables(each.templates())
        }
        shaping |= resolved.in_templates
        left_out = ["prompt", "prompt_file"] * (
            "prompt" in resolved.variables and "prompt" not in spec.variables
        )
        if resolved.model and (resolved.model.model, resolved.model.provider) != (spec.model, spec.provider):
            left_out += ["model", "provider", "base_url"]
    for name, value in spec.variables.items():
        if name not in shaping or resolved.variables[name] != as_written(value):
            left_out.append(f"variables.{name}")

    reach = reach_of(plan)
    checks = {getattr(resolved.lookup(each.code), "__name__", "") for each in plan.specs if each.code}
    checks = {name for name in checks if name and not _is_used(name, reach)}
    functions = _named_functions(reach)
    plugin = spec.provider if "provider" not in left_out and (spec.provider or "").endswith(".py") else None
    paths = [
        *reach.files,
        *resolved.included,
        *(Reach((definition.folder / plugin).resolve()).files if plugin else []),
        *([definition.folder / spec.prompt_file] if spec.prompt_file and "prompt" not in left_out else []),
    ]
    inside = [
        path for path in map(Path.resolve, paths) if path.is_relative_to(plan.store.root) and path.is_file()
    ]
    made = {name: syntax.making(name, notebook.get("_ih", [])) for name, notebook in reach.names.items()}
    found = {
        "keys": {key: value for key, value in keys.items() if key not in left_out},
        "files": {plan.store.relative(path): file_digest(path, checks, functions) for path in inside},
        "checks": dict.fromkeys(sorted(checks), "") if reach.files else {},
        "functions": dict.fromkeys(sorted(functions), ""),
        "names": {
            syntax.meaning(each): name for name in made for each in made[name].statements if definition.file
        },
    }
    return {kind: entries for kind, entries in found.items() if entries}


def written_keys(definition: Definition) -> dict[str, str]:
    """Digests of the keys that shape an answer. Checks and cases are not among them."""
    spec = definition.spec
    values = {key: getattr(spec, key) for key in _KEYS} | {"prompt": (spec.prompt or "").strip()}
    values["limits.max_steps"] = spec.limits.max_steps
    values |= {f"variables.{name}": value for name, value in spec.variables.items()}
    return {key: digest(remembered(value)) for key, value in values.items()}


def file_digest(path: Path, checks: Collection[str], functions: Collection[str]) -> str:
    """Of what it says: for Python, without its comments, its layout and the functions that are only `checks`.

    If any `functions` are given, the file's other plain functions are left out too.
    """
    return _file_digest(path.read_bytes(), path.suffix == ".py", frozenset(checks), frozenset(functions))


@functools.lru_cache(maxsize=1024)
def _file_digest(source: bytes, is_python: bool, checks: frozenset[str], functions: frozenset[str]) -> str:
    if is_python and (tree := syntax.parse(source)):
        left_out = checks | (set(map(_plain_function, tree.body)) - {"", *functions} if functions else set())
        return syntax.meaning(
            ast.Module([each for each in tree.body if getattr(each, "name", "") not in left_out], [])
        )
    return digest(source.replace(b"\r\n", b"\n").strip().hex())


def edited_name(notebook: Path, names: Mapping[str, str]) -> str:
    """One that the saved notebook now makes in another way. One that it does not make came from elsewhere."""
    with suppress(SuiteError):
        cells = [cell.source for cell in code_cells(notebook)]
        if gone := names.keys() - set(map(syntax.meaning, _statements(cells, names))):
            from IPython.core.inputtransformer2 import TransformerManager

            saved = list(_statements(list(map(TransformerManager().transform_cell, cells)), names))  # type: ignore[no-untyped-call]
            changed = {names[each] for each in gone - set(map(syntax.meaning, saved))}
            return min(
                (name for name in changed if any(syntax.binds(each, name) for each in saved)), default=""
            )
    return ""


def _statements(cells: list[str], names: Mapping[str, str]) -> Iterator[ast.stmt]:
    for cell in cells:
        if any(name in cell for name in names.values()) and (tree := syntax.parse_cell(cell)):
            yield from tree.body


def data_was_edited(plan: "Plan", earlier: "SuiteResult") -> bool:
    """Whether a file that the cases, the function or the tools name has changed since those answers.

    Where the code writes files itself, as a log, only what changed after that run counts.
    """
    if plan.resolved.function is None and not plan.resolved.tool_functions:
        return False
    reach = reach_of(plan)
    nodes = (node for tree in named_files.trees_of(reach) for node in ast.walk(tree))
    writes = any(getattr(node, "attr", "") in _WRITES for node in nodes)
    since = earlier.path.stat().st_mtime if writes else earlier.header.started.timestamp()
    texts = (text for case in plan.cases for text in (case.input, *case.variables.values()))
    return any(
        file.stat().st_mtime > since for file in named_files.named_by(reach, plan.definition.folder, texts)
    )


def reach_of(plan: "Plan") -> Reach:
    """The code of its function, its loader of inputs and its tools."""
    return Reach([plan.resolved.function, plan.resolved.inputs, *plan.resolved.tool_functions])


def _plain_function(statement: ast.AST) -> str:
    """Its name, if it defines a function that runs only where it is named. A decorator may register it."""
    if not isinstance(statement, ast.FunctionDef | ast.AsyncFunctionDef) or statement.decorator_list:
        return ""
    return "" if statement.name.startswith("__") else statement.name


def _named_functions(reach: Reach) -> set[str]:
    """The plain functions that the code can come to. Empty if it may look any of them up by a computed name."""
    blocks: dict[str, list[ast.AST]] = {"": []}
    for tree in named_files.trees_of(reach):
        if isinstance(tree, ast.Module):
            for each in tree.body:
                blocks.setdefault(_plain_function(each), []).append(each)
        else:
            blocks[""].append(tree)
    named, waiting = set(), {"", *(function.__code__.co_name for function in reach.functions)}
    while waiting:
        named.add(name := waiting.pop())
        for node in (node for block in blocks.get(name, ()) for node in ast.walk(block)):
            words = (getattr(node, field, None) for field in ("id", "attr", "name", "value"))
            waiting.update(word for word in words if type(word) is str and word not in named)
    return set() if named & _FINDS_BY_NAME else (named & blocks.keys()) - {""}


def _is_used(name: str, reach: Reach) -> bool:
    """Whether the suite's function is the one of this name, or any code but a `Suite`'s `expect` names it."""
    if any(function.__name__ == name for function in reach.functions):
        return True
    trees = named_files.trees_of(reach)
    blocks = (each for tree in trees for each in (tree.body if isinstance(tree, ast.Module) else [tree]))
    return any(
        name in (getattr(node, "id", ""), getattr(node, "attr", ""))
        for block in blocks
        if not any(getattr(node, "arg", "") == "expect" for node in ast.walk(block))
        for node in ast.walk(block)
    )
