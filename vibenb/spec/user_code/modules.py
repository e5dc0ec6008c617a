"""Importing users' modules so that what runs is what is on disk now."""

import importlib
import importlib.util
import sys
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from types import ModuleType
from typing import Any

from vibenb.spec.user_code import import_path
from vibenb.values import digest

_STAMP = "__vibenb_stamp__"
_INSTALLED = {"site-packages", "dist-packages"}
_NEVER_RELOADED = ("vibenb", "__main__", "__mp_main__")
_STANDARD_LIBRARY = str(Path(importlib.__file__).parent.parent)
_VIBENB = str(Path(__file__).parents[2] / "_")[:-1]

FORGOTTEN_WITH = "__vibenb_forgotten_with__"
"""Among a forgotten module's globals: those of the modules that went with it, which it may still be using."""
forgotten: dict[str, dict[str, Any]] = {}
"""By a module's name, its globals when it was last forgotten."""


def import_file(path: Path, folders: list[Path]) -> tuple[ModuleType, list[Path]]:
    """The module in `path`, and the user's source files that it may depend on.

    `folders` are those that its suite has imported from so far, and gains this module's.
    """
    home = _home(path.parent)
    parts = [*path.parent.relative_to(home).parts, path.stem]
    with _fresh(
        [path.parent] if len(parts) == 1 else [home / parts[0]], [path.parent, home], folders
    ) as files:
        name = ".".join(parts)
        if (
            len(parts) > 1
            and path.stem.isidentifier()
            and _origin(parts[0]) == home / parts[0] / "__init__.py"
        ):
            module = importlib.import_module(name.removesuffix(".__init__"))
        else:
            module = _execute(path)
    return module, files


def import_name(name: str, folder: Path, folders: list[Path]) -> tuple[ModuleType, list[Path]]:
    """The module called `name`, looked for in `folder` first, and the source files that it may depend on."""
    with import_path.searching([folder, *folders]):
        package = _origin(name.partition(".")[0])
    roots = [folder, package.parent] if package else [folder]
    with _fresh(roots, [folder], folders) as files:
        return importlib.import_module(name), files


@contextmanager
def running(folders: list[Path]) -> Iterator[None]:
    """While a suite runs, an import inside a function finds what one at the top of its file would."""
    if not folders:
        yield
        return
    with import_path.searching(folders):
        for name, (module, path) in _users_modules([]).items():
            if _is_shadowed(name, module, path, folders):
                _forget(name, module)
        with _stamping([], []):
            yield


def source_files() -> list[Path]:
    """The files of all the user's modules that this process has imported."""
    return [path for _, path in loaded().values()]


def loaded() -> dict[str, tuple[ModuleType, Path]]:
    return _users_modules([], set(sys.modules))


def forget(edited: Mapping[str, ModuleType]) -> None:
    """So that the next import of each reads its file."""
    import_path.forget_all()
    namespaces = list(map(vars, edited.values()))
    for name, module in edited.items():
        vars(module)[FORGOTTEN_WITH] = namespaces
        forgotten[name] = vars(module)
        _forget(name, module)


def users_file(namespace: Mapping[str, Any]) -> Path | None:
    """The file of the module with these globals, if it is the user's own. A notebook has none."""
    file = namespace.get("__file__")
    return Path(file) if type(file) is str and _is_users(file) and "_ih" not in namespace else None


def files_of(name: str, folder: Path) -> list[Path]:
    """The user's files that `import name` runs in a module of `folder`. Nothing is imported to find them."""
    parts = [part for part in name.split(".") if part]
    if dots := len(name) - len(name.lstrip(".")):
        home = [folder, *folder.parents][min(dots - 1, len(folder.parents))]
        return [file for file in [home / "__init__.py"] if file.is_file()] + _files_under(home, parts)
    if not parts or parts[0] in sys.stdlib_module_names or parts[0] in _NEVER_RELOADED:
        return []
    for home in (folder, _home(folder)):
        if files := _files_under(home, parts):
            return files
    with suppress(ImportError, ValueError):
        if spec := importlib.util.find_spec(parts[0]):
            places = map(Path, spec.submodule_search_locations or [spec.origin or ""])
            files = [file for place in places for file in _files_under(place.parent, parts)]
    return [file for file in files if _is_users(str(file))]


def packages_above(file: Path) -> list[Path]:
    home = _home(file.parent)
    return [folder / "__init__.py" for folder in file.parents if home in folder.parents]


def may_be_behind(namespace: Mapping[str, Any], path: Path) -> bool:
    """Whether the file may have been edited since the module with these globals was imported."""
    stamp = _stamp(path)
    if _STAMP in namespace or stamp is None:
        return bool(namespace.get(_STAMP) != stamp)
    import psutil

    # The user imported it, at some time since the process began.
    return stamp[0] / 1e9 > psutil.Process().create_time()


def _files_under(folder: Path, parts: list[str]) -> list[Path]:
    files = []
    for part in parts:
        folder /= part
        files += [file for file in (folder / "__init__.py", folder.with_suffix(".py")) if file.is_file()][:1]
        if not folder.is_dir():
            break
    return files


def _home(folder: Path) -> Path:
    """The folder above the outermost package that `folder` belongs to."""
    while (folder / "__init__.py").is_file() and folder.name.isidentifier():
        folder = folder.parent
    return folder


def _is_users(file: str) -> bool:
    installed = file.startswith((_STANDARD_LIBRARY, _VIBENB)) or any(folder in file for folder in _INSTALLED)
    return file.endswith(".py") and not installed


def _origin(name: str) -> Path | None:
    with suppress(ImportError, ValueError):
        if (spec := importlib.util.find_spec(name)) and spec.origin:
            return Path(spec.origin).resolve()
    return None


def _execute(path: Path) -> ModuleType:
    """Import under the file's own name, so that its siblings share the module, unless that name is taken."""
    name = path.stem
    if not name.isidentifier() or name in sys.stdlib_module_names or _origin(name) != path:
        name = f"{path.stem.replace('.', '_')}_{digest(str(path))[:8]}"
    if name not in sys.modules:
        spec = importlib.util.spec_from_file_location(name, path)
        assert spec and spec.loader
        module = sys.modules[name] = importlib.util.module_from_spec(spec)
        try:
            spec.loader.exec_module(module)
        except BaseException:
            del sys.modules[name]
            raise
    return sys.modules[name]


@contextmanager
def _fresh(roots: list[Path], search: list[Path], folders: list[Path]) -> Iterator[list[Path]]:
    """Forget the user's modules if any was edited, import with `search` first on the path, and stamp them."""
    folders += [folder for folder in dict.fromkeys(search) if folder not in folders]
    files: list[Path] = []
    with import_path.searching([*search, *folders]):
        known = _users_modules(roots)
        if any(may_be_behind(vars(module), path) for module, path in known.values()):
            forget({name: module for name, (module, _) in known.items()})
        for name, (module, path) in known.items():
            if name in sys.modules and _is_shadowed(name, module, path, search):
                _forget(name, module)
        importlib.invalidate_caches()
        with _stamping(roots, files):
            yield files


@contextmanager
def _stamping(roots: list[Path], files: list[Path]) -> Iterator[None]:
    before = set(sys.modules)
    try:
        yield
    finally:
        for module, path in _users_modules(roots, set(sys.modules) - before).values():
            stamp = vars(module).setdefault(_STAMP, _stamp(path))
            files.append(path)
            # Bytecode cannot tell two edits in one second apart.
            if stamp and time.time_ns() - stamp[0] < 2e9:
                _drop_bytecode(module)
            _ignore_bytecode(module)


def _users_modules(roots: list[Path], new: set[str] | None = None) -> dict[str, tuple[ModuleType, Path]]:
    """Loaded modules that are not installed, and that lie under `roots` or were imported through us."""
    found = {}
    prefixes = tuple(str(root / "_")[:-1] for root in roots)
    for name, module in list(sys.modules.items()):
        top = name.partition(".")[0]
        if type(module) is not ModuleType or top in sys.stdlib_module_names or top in _NEVER_RELOADED:
            continue
        file = vars(module).get("__file__") or ""
        if _is_users(file) and (_STAMP in vars(module) or name in (new or ()) or file.startswith(prefixes)):
            found[name] = module, Path(file)
    return found


def _stamp(path: Path) -> tuple[int, int] | None:
    with suppress(OSError):
        status = path.stat()
        return status.st_mtime_ns, status.st_size
    return None


def _is_shadowed(name: str, module: ModuleType, path: Path, search: list[Path]) -> bool:
    """Whether another suite's folder supplied a module that this folder has too."""
    top = name.partition(".")[0]
    if _STAMP not in vars(module) or (path.stem == top and path.parent in search):
        return False
    own = [place for folder in search for place in (folder / f"{top}.py", folder / top) if place.exists()]
    return bool(own) and not any(path.is_relative_to(place) for place in own)


def _forget(name: str, module: ModuleType) -> None:
    del sys.modules[name]
    package, _, child = name.rpartition(".")
    parent = sys.modules.get(package)
    if parent and getattr(parent, "__file__", None) is None:  # A folder with no __init__.py stays loaded.
        vars(parent).pop(child, None)
    _drop_bytecode(module)


def _ignore_bytecode(module: ModuleType) -> None:
    """So that a run leaves nothing to commit, also in a project that does not ignore `__pycache__`."""
    if module.__spec__ and (cached := module.__spec__.cached):
        with suppress(OSError), Path(cached).with_name(".gitignore").open("x") as file:
            file.write("*\n")


def _drop_bytecode(module: ModuleType) -> None:
    if module.__spec__ and (cached := module.__spec__.cached):
        with suppress(OSError):
            Path(cached).unlink()
