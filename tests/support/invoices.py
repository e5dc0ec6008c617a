"""A scratch project whose function answers from a file that the test rewrites, and a terminal to type in."""

import contextlib
import json
import os

import click
import pexpect

from tests.support.project import NBVIBE

JOB = """
import json
def extract(ctx):
    with open("calls.log", "a") as log: log.write(ctx.case_id + "\\n")
    with open(".answers.json") as file: answer = json.load(file)[ctx.case_id]
    ctx.report_cost(0.25)
    if answer == "raise" or ctx.vars.get("down") == ctx.case_id: raise ValueError("the service is down")
    return answer | {"currency": ctx.vars["currency"]} if "currency" in ctx.vars else answer
"""


def invoice(number=1, **changes):
    lines = [{"sku": "A", "qty": 1}, {"sku": "B", "qty": 2}]
    return {"number": number, "currency": "$", "tags": ["paid"], "lines": lines} | changes


class Invoices:
    def __init__(self, project):
        self.project, self.cli = project, project.cli
        project.write("job.py", JOB)

    def suite(self, cases=None, **keys):
        """With no `cases` it lists none."""
        listed = {"cases": [{"id": name, "input": name} for name in cases]} if cases else {}
        suite = {"id": "invoices", "function": "job.py:extract", **listed, **keys}
        self.project.write("vibenb.yaml", json.dumps({"tests": [suite]}))

    def answer(self, **answers):
        self.project.write(".answers.json", json.dumps(answers))

    def blessed(self, **answers):
        """List these cases, and write their goldens as `bless` would."""
        self.suite(answers)
        self.answer(**answers)
        for case, output in answers.items():
            self.write_golden(case, output, source={"input": case})

    def write_golden(self, case, output, **keys):
        record = {"format": 1, "suite": "invoices", "case": case, **keys, "output": output}
        return self.project.write(f".vibenb/goldens/invoices/{case}.json", json.dumps(record))

    def golden(self, case):
        return self.project.golden("invoices", case)

    @property
    def calls(self):
        log = self.project.folder / "calls.log"
        return log.read_text().split() if log.exists() else []

    def converse(self, arguments, *turns, code=0):
        """Run a command on a pseudo-terminal. Each turn is what to wait for and what to type. Gives the screen."""
        env = os.environ | self.project.env
        child = pexpect.spawn(
            NBVIBE, arguments.split(), cwd=self.project.folder, env=env, encoding="utf-8", timeout=60
        )
        child.delaybeforesend, screen = None, ""
        with contextlib.closing(child):
            for question, answer in turns:
                child.expect_exact(question)
                screen += child.before + question
                child.sendline(answer)
            screen += child.read()
            child.wait()
        assert child.exitstatus == code, screen
        return click.unstyle(screen)
