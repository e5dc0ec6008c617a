"""A process that works on a store until it is killed. Importing this loads all that it needs."""

import asyncio
import os
import time
from pathlib import Path

import filelock  # noqa: F401

import vibenb
import vibenb.actions.goldens.approve
import vibenb.actions.goldens.grouping
import vibenb.actions.goldens.merge
import vibenb.api.run
import vibenb.engine.capture.executions
from vibenb.actions.project.project import Project
from vibenb.actions.run.job import Job
from vibenb.actions.run.options import Options
from vibenb.engine import tasks
from vibenb.spec.definition import from_cell

from_cell("warm", "function: f\ncases: [{id: a}]", Path())  # Builds the validators once, before the forks.


def work_until_killed(folder, step, version, pipe):
    """Sends the run's id when `step` is about to start, then the id of each case whose answer is shown."""
    os.environ["VERSION"] = str(version)
    tasks.TICK = 0.001
    job = Job(Project(folder).suites(), Options(door="cli"))
    announced = []

    def show(progress):
        if step == "run":
            shown = [case.id for suite in job.run.suites for case in suite.cases if case.samples]
            for message in [job.run.id, *shown]:
                if message not in announced:
                    announced.append(message)
                    pipe.send(message)

    asyncio.run(job.execute(show))
    run = vibenb.Run(job.run)
    groups = run.groups()
    if step != "run":
        pipe.send(run.id)
    {"run": lambda: None, "bless": run.bless, "merge": lambda: run.accept(*groups), "approve": run.approve}[
        step
    ]()
    time.sleep(60)
