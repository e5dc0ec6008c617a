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
def test_the_slow_iri_grammar_loads_only_when_the_users_own_schema_needs_it(first):
    subprocess.run([sys.executable, "-c", SCRIPT.format(first=first)], check=True)
