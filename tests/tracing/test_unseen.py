"""A cost that may have been run up out of sight is unknown."""

import os
import platform
import subprocess
import sys
from concurrent.futures import ProcessPoolExecutor

import httpx
import pytest

import vibenb
from tests.tracing.test_runs import CENT, PRICES, ask


def program():
    subprocess.run([sys.executable, "-V"], check=True)


def workers():
    with ProcessPoolExecutor(1) as pool:
        pool.submit(abs, 1).result()


def service():
    httpx.post(os.environ["OPENAI_BASE_URL"] + "/my-agent", json={}, verify=False)


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(
    ("work", "cost"),
    [
        (lambda ctx: program(), None),
        (lambda ctx: service(), None),
        (lambda ctx: (ask("hi"), workers()), None),
        (lambda ctx: (ask("hi"), program(), service()), CENT),
        (lambda ctx: (workers(), ctx.report_cost(0.5)), 0.5),
        (lambda ctx: vibenb.step(service)(), 0),
        (lambda ctx: platform.architecture(), 0),
    ],
)
def test_what_a_function_costs(project, model, work, cost):
    def function(ctx):
        work(ctx)
        return "ok"

    cases, expect = [{"id": "a", "input": "hi"}], [{"type": "contains", "value": "ok"}]
    run = vibenb.Suite(
        "s", folder=project.folder, function=function, cases=cases, expect=expect, prices=PRICES
    ).run()
    assert (run.passed, run.cost) == (True, cost)
