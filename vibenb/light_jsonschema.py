"""Import this ahead of jsonschema, and of Altair and nbformat, which import that.

Jupyter installs a grammar for the `iri` formats, which jsonschema would spend over a second loading.
This way, the grammar is loaded when somebody checks such a format.
"""

import sys
from importlib import import_module
from importlib.util import find_spec
from types import ModuleType
from typing import Final

_GRAMMAR: Final = "rfc3987_syntax"

if _GRAMMAR not in sys.modules and find_spec(_GRAMMAR):
    sys.modules[_GRAMMAR] = _stand_in = ModuleType(_GRAMMAR)
    vars(_stand_in)["is_valid_syntax"] = lambda *given: import_module(_GRAMMAR).is_valid_syntax(*given)
    try:
        import_module("jsonschema")
    finally:
        del sys.modules[_GRAMMAR]
