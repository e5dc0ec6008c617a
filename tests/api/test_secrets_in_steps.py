"""A secret in a step's result or in metadata fails the answer where a check reads it."""

import pytest

import vibenb

SECRET = "hunter2-9f8e7d6c"


@vibenb.step
def login():
    return {"user": "ann", "password": SECRET}


@vibenb.step(record=True)
def fetch():
    return SECRET


def agent(ctx):
    ctx.report_meta("account", login())
    fetch()
    return "ok"


def suite(project, monkeypatch, check):
    monkeypatch.setenv("DB_PASSWORD", SECRET)
    return vibenb.Suite("s", folder=project.folder, function=agent, cases=[{"id": "a"}], expect=[check])


@pytest.mark.parametrize("path", ["$trace.steps.login", "$trace.steps.fetch", "$meta.account.password"])
def test_it_is_not_blessed(project, monkeypatch, path):
    run = suite(project, monkeypatch, {"type": "golden", "path": path}).run()
    with pytest.raises(vibenb.VibenbError, match="DB_PASSWORD"):
        run.bless("a")
    run.bless()
    assert not project.files(".vibenb/goldens")
    assert not any(SECRET.encode() in content for content in project.files().values())


def test_a_check_that_looks_for_it_fails_also_in_a_replay(project, monkeypatch):
    looks = suite(
        project, monkeypatch, {"type": "not_contains", "value": "hunter", "path": "$trace.steps.fetch"}
    )
    assert not looks.run(record=True).passed
    monkeypatch.delenv("DB_PASSWORD")
    assert not looks.run(replay=True).passed


def test_a_part_beside_it_is_blessed(project, monkeypatch):
    beside = suite(project, monkeypatch, {"type": "golden", "path": "$trace.steps.login.user"})
    beside.run().bless()
    assert project.golden("s", "a") == {"$trace.steps.login.user": "ann"}
    assert beside.run().passed
