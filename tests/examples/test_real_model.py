"""The main loop with a prompt, in JupyterLab, on a real OpenAI-compatible server. It makes five short calls.

    VIBENB_TEST_BASE_URL=http://127.0.0.1:8080/v1 python scripts/test.py tests/examples/test_real_model.py

Set VIBENB_TEST_MODEL and VIBENB_TEST_API_KEY if the server needs them. The model must take `temperature: 0`.
"""

import json
import os

import pytest
from playwright.sync_api import expect

from tests.support.review import Review

pytestmark = pytest.mark.skipif(
    not os.environ.get("VIBENB_TEST_BASE_URL"), reason="VIBENB_TEST_BASE_URL is not set"
)


def cell(prompt):
    return f"""%%vibecheck orders
base_url: {json.dumps(os.environ["VIBENB_TEST_BASE_URL"])}
model: {json.dumps(os.environ.get("VIBENB_TEST_MODEL", "default"))}
{"api_key_env: VIBENB_TEST_API_KEY" if os.environ.get("VIBENB_TEST_API_KEY") else ""}
temperature: 0
max_tokens: 60
prompt: {prompt}
cases:
  - id: late
    input: Where is order 48213? It was due on Monday.
"""


def test_run_bless_change_the_prompt_and_gate(tab, home):
    prompt = "Find the order number in the customer's message, and answer in one sentence."
    path = home.notebook("loop.ipynb", "%load_ext vibenb", cell(prompt))
    review = Review(tab.cell(1))

    def gate(code):
        tab.save()
        return home.cli("run", path.name, "-o", "json", code=code).statuses["late"]

    tab.open(path)
    tab.run_all()
    review.counts("1 unreviewed of 1")
    assert gate(1) == "unreviewed"

    review.press("Bless")
    review.counts("1 passed of 1")
    golden = home.golden("orders", "late")
    assert "48213" in golden
    assert gate(0) == "passed"

    tab.run(1, cell("Reply with only the order number."))
    review.counts("1 failed of 1")
    expect(review.root.locator("ins, del").first).to_be_visible()
    assert gate(1) == "failed"
    assert home.golden("orders", "late") == golden
