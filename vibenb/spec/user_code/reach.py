"""Where the code behind a function comes from: its files, its modules as they are loaded, and its notebook's names."""

from collections.abc import Mapping
from pathlib import Path
from types import FunctionType, ModuleType
from typing import Any

from vibenb.spec.user_code import objects, syntax
from vibenb.spec.user_code.digests import Walk
from vibenb.values import Json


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
