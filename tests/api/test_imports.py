"""What importing vibenb's parts does to the libraries that the user shares with it."""

import subprocess
import sys
from importlib.metadata import version

import pytest

SCRIPT = """
import sys
{first}
import jsonschema
assert "rfc3987_syntax" not in sys.modules
checker = jsonschema.Draft202012Validator.FORMAT_CHECKER
assert checker.conforms("http://127.0.0.1/é", "iri") and not checker.conforms("no iri", "iri")
assert checker.conforms("http://127.0.0.1/", "uri") and not checker.conforms("/a", "uri")
assert checker.conforms("/a", "uri-reference")
assert checker.conforms("P1DT2H", "duration") and not checker.conforms("P1X", "duration")
"""


@pytest.mark.skipif(
    version("jsonschema").startswith(("4.23.", "4.24.")), reason="it has no use for the grammar"
)
@pytest.mark.parametrize(
    "first",
    [
        "from vibenb.checks._validator import Validator; Validator({'format': 'date'})",
        "import vibenb.actions.run.kernel",
        "import vibenb.reports.history.charts",
    ],
)
def test_the_slow_libraries_of_formats_load_only_when_a_schema_needs_them(first):
    subprocess.run([sys.executable, "-c", SCRIPT.format(first=first)], check=True)
