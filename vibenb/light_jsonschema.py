"""Import this ahead of jsonschema, and of Altair and nbformat, which import that.

jsonschema loads a library for each `format` that it can check. Jupyter installs a grammar for the `iri` formats,
which alone takes over a second. This way, the slow ones are loaded when somebody checks such a format.
"""

import sys
from importlib import import_module
from importlib.util import find_spec
from types import ModuleType
from typing import Final

_SLOW: Final = {
    "rfc3987_syntax": "is_valid_syntax",
    "rfc3986_validator": "validate_rfc3986",
    "isoduration": "parse_duration",
}
"""Each library, and the one function of it that jsonschema calls."""


def _stand_in(name: str) -> ModuleType:
    module, function = ModuleType(name), _SLOW[name]
    vars(module)[function] = lambda *given, **named: getattr(import_module(name), function)(*given, **named)
    vars(module)["DurationParsingException"] = ValueError  # What isoduration's own is a kind of.
    return module


_later = {name: _stand_in(name) for name in _SLOW if name not in sys.modules and find_spec(name)}
sys.modules.update(_later)
try:
    import_module("jsonschema")
finally:
    for _name in _later:
        del sys.modules[_name]
