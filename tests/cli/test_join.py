import json
import shutil

import pytest

PIPELINE = """
def answer(ctx):
    ctx.report_cost(0.01)
    return {"word": "bad" if ctx.repeat < ctx.vars.get("failures", 0) else "ok"}
"""


def write(project, failures, **keys):
    cases = [{"id": f"c{number}", "variables": {"failures": count}} for number, count in enumerate(failures)]
    cases[-1]["expect"] = [{"type": "max_length", "value": 99}]
    suite = {"id": "words", "function": "pipeline.py:answer", "cases": cases}
    suite["expect"] = [{"type": "contains", "value": "ok"}]
    project.write("pipeline.py", PIPELINE)
    project.write("vibenb.yaml", json.dumps({"tests": [suite | keys]}))


def shard(project, number, count, *options, folder="shards"):
    """Run one shard and move its file away, as a CI artifact is."""
    result = project.cli("run", "--shard", f"{number}/{count}", "-o", "json", *options)
    (project.folder / folder).mkdir(exist_ok=True)
    name = f"{result.json['runId']}.vibenb-run"
    (project.folder / ".vibenb/runs" / name).rename(project.folder / folder / name)
    return result


def untimed(report):
    """Its results but for latency, which no two runs share."""
    return [
        result
        | {"metrics": result["metrics"] | {"latency": None}}
        | {"metricDetails": [each for each in result["metricDetails"] if "latency" not in each["metric"]]}
        for result in report["results"]
    ]


def test_shards_join_into_the_run_that_one_machine_would_have_made(project):
    write(project, [0, 1, 0, 0, 0, 0, 0, 0])
    for number in (1, 2, 3):
        shard(project, number, 3)

    joined = project.cli("join", "shards", "-o", "json", code=1).json
    project.cli("join", "shards", "--write-baseline", code=0)

    summaries = [json.loads(text.splitlines()[0]) for text in project.files(".vibenb/history").values()]
    assert [each["id"] for each in summaries if "approves" not in each] == [joined["runId"]]
    assert "only some cases" not in project.cli("history").out
    assert len(project.files(".vibenb/baselines")) == 8
    assert joined["totalCost"] == pytest.approx(0.08)
    with_baseline = project.cli("join", "shards", "-o", "json", code=1).json
    assert with_baseline["results"][0]["caseResults"] == joined["results"][0]["caseResults"]
    assert untimed(with_baseline) == untimed(project.cli("run", "-o", "json", code=1).json)


def test_anything_but_one_whole_run_is_refused(project):
    write(project, [0] * 6)
    project.git("init")
    project.git("commit", "--allow-empty", "-m", "One")
    shard(project, 1, 2)
    shard(project, 2, 2, folder="rest")

    def refusal(*folders):
        return project.cli("join", "shards", *folders, code=2).err

    assert "Missing shard 2/2" in refusal()
    shutil.copytree(project.folder / "shards", project.folder / "copy")
    assert "Shard 1/2 is there twice" in refusal("copy")
    shard(project, 2, 2, "--runs", "2", folder="more")
    assert "different selections" in refusal("more")
    write(project, [0] * 6, expect=[{"type": "contains", "value": "o"}])
    shard(project, 2, 2, folder="edited")
    assert "different versions of the suite" in refusal("edited")
    (file,) = (project.folder / "edited").iterdir()
    file.write_bytes(file.read_bytes()[:-5])
    assert "did not finish" in refusal("edited")
    project.git("commit", "--allow-empty", "-m", "Two")
    shard(project, 2, 2, folder="later")
    assert "different commits" in refusal("later")
    assert "this checkout is at" in refusal("rest")
    assert project.files(".vibenb/history") == {}


def test_an_empty_shard_is_fine_and_a_rule_that_matches_nothing_is_not(project):
    cases = [{"id": "only", "expected": {"word": "ok"}}]
    write(project, [0], cases=cases, expect=[{"type": "golden", "rules": {"timestamp": {"ignore": True}}}])
    assert [shard(project, number, 2).code for number in (1, 2)] == [0, 0]

    result = project.cli("join", "shards", code=2)

    assert "1 passed of 1" in result.out
    assert "timestamp" in result.out


def test_the_adaptive_gate_samples_and_decides_as_if_there_were_no_shards(project):
    write(project, [0] * 60, runs="auto")
    assert [shard(project, number, 2, "--write-baseline", folder="base").code for number in (1, 2)] == [0, 0]
    assert project.files(".vibenb/baselines") == {}
    project.cli("join", "base", "--write-baseline", code=0)
    # Five failures in six would convict a case among the checks of a small shard, but not among all of them.
    write(project, [*range(1, 13), *[1] * 48], runs="auto")
    alone = [shard(project, number, 4).json for number in (1, 2, 3, 4)]

    joined = project.cli("join", "shards", "-o", "json", code=1).json

    assert untimed(joined) == untimed(project.cli("run", "-o", "json", code=1).json)
    assert joined["results"][0]["regressed"]
    assert joined["errored"] == 0
    assert not any(each["results"][0]["regressed"] for each in alone)
