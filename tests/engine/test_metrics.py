"""Metrics and the gate, through the real runner. An answer of `None` is a call that errors."""

import itertools
import random
from collections import Counter

import numpy as np
import pytest
from scipy import stats
from sklearn import metrics as sk

import vibenb
from benchmarks import gate as simulation
from vibenb.engine.metrics import OTHER
from vibenb.errors import SuiteError

LABELS = ["billing", "sales", "tech"]


@pytest.fixture
def suite(tmp_path):
    def make(expected, answers, marks=None, **keys):
        """A case's answer may be a list of its samples."""
        turns = {n: itertools.cycle(each) for n, each in enumerate(answers) if isinstance(each, list)}

        def answer(ctx):
            given = next(turns[ctx.input]) if ctx.input in turns else answers[ctx.input]
            if given is None:
                raise RuntimeError("down")
            return given

        cases = [
            {"id": f"c{n}", "input": n}
            | ({} if each is None else {"expected": each})
            | (marks or {}).get(n, {})
            for n, each in enumerate(expected)
        ]
        return vibenb.Suite("s", folder=tmp_path, function=answer, cases=cases, concurrency=1, **keys)

    return make


def metrics(run):
    return run._result.suites[0].metrics()


def values(run):
    return {key: each.value for key, each in metrics(run).all.items()}


def labelled(size):
    return [LABELS[n % 3] for n in range(size)]


def but(answers, **changes):
    return [changes.get(f"c{n}", each) for n, each in enumerate(answers)]


def wrong(expected, places):
    return [LABELS[LABELS.index(each) - 1] if n in places else each for n, each in enumerate(expected)]


def test_labels_agree_with_scikit_learn_live_and_reopened(suite, tmp_path):
    chance = random.Random(1)
    names = [*LABELS, "never given"]
    expected = chance.choices(names, [8, 4, 2, 1], k=120)
    answers = [
        e if e in LABELS and chance.random() < 0.7 else chance.choice([*LABELS, "Sorry"]) for e in expected
    ]
    run = suite(expected, answers).run()
    names.sort()
    for found in (run, vibenb.open_run(folder=tmp_path)):
        ours = values(found)
        assert ours["pass_rate"] == ours["accuracy"] == pytest.approx(sk.accuracy_score(expected, answers))
        each = sk.precision_recall_fscore_support(
            expected, answers, labels=names, average=None, zero_division=0
        )
        for kind, theirs in zip(("precision", "recall", "f1"), each, strict=False):
            assert [ours[f"{kind}.{name}"] or 0 for name in names] == pytest.approx(list(theirs))
            assert ours[f"macro_{kind}"] == pytest.approx(theirs.mean())
        assert ours["precision.never given"] is None
        (confusion,) = metrics(found).confusions
        matrix = [[len(confusion.cells.get((a, b), ())) for b in [*names, OTHER]] for a in names]
        assert matrix == sk.confusion_matrix(expected, answers, labels=[*names, "Sorry"])[:-1].tolist()
    pairs = list(zip(expected, answers, strict=True))
    assert confusion.cells["billing", "tech"] == [
        f"c{n}" for n, p in enumerate(pairs) if p == ("billing", "tech")
    ]
    wilson = stats.binomtest(pairs.count(("sales", "sales")), expected.count("sales")).proportion_ci(
        method="wilson"
    )
    assert metrics(run).all["recall.sales"].interval == pytest.approx(tuple(wilson))


def test_repeats_do_not_narrow_an_interval(suite):
    expected = labelled(12)
    once, often = (metrics(suite(expected, wrong(expected, {0, 1})).run(runs=runs)).all for runs in (1, 4))
    for key in ("pass_rate", "macro_f1", "precision.tech"):
        assert often[key].interval == pytest.approx(once[key].interval)


def test_labels_are_compared_under_the_rules(suite):
    check = {"type": "golden", "rules": {"$": {"ignore_case": True}}}
    run = suite(["Tech", "tech", "Sales", "Sales"], ["TECH", "SALES", "sales", "sales"], expect=[check]).run()
    assert metrics(run).confusions[0].cells == {
        ("Tech", "Tech"): ["c0"],
        ("Tech", "Sales"): ["c1"],
        ("Sales", "Sales"): ["c2", "c3"],
    }


def test_fields_count_wrong_missing_and_invented_values(suite):
    expected = [
        {"total": n, "vat": None if n == 3 else 1, "items": ["a", "b"], "note": "x"} for n in range(4)
    ]
    answers = [
        expected[0] | {"note": "y"},
        expected[1] | {"total": 9, "items": ["a"]},
        expected[2] | {"vat": None},
        expected[3] | {"vat": 5, "items": ["a", "b", "c", "d"]},
    ]
    check = {"type": "golden", "rules": {"note": {"ignore": True}}}
    ours = values(suite(expected, answers, expect=[check]).run())
    found = {
        name: (ours[f"precision.{name}"], ours[f"recall.{name}"]) for name in ("total", "vat", "items[*]")
    }
    assert found == {"total": (3 / 4, 3 / 4), "vat": (2 / 3, 2 / 3), "items[*]": (7 / 9, 7 / 8)}
    assert "recall.note" not in ours


def test_a_bless_moves_the_metrics_and_the_verdict(suite):
    expected = labelled(6)
    run = suite(expected, wrong(expected, {0}), gate={"macro_f1": 0.9}).run()
    assert (run.exit_code, values(run)["recall.billing"]) == (1, 0.5)
    run.bless("c0", force=True)
    assert (run.exit_code, values(run)["recall.billing"]) == (0, 1)
    assert metrics(run).confusions[0].cells["tech", "tech"] == ["c0", "c2", "c5"]


@pytest.mark.parametrize(
    ("changes", "gate", "marks", "code"),
    [
        ({"c0": "tech"}, {"pass_rate": 0.9}, {}, 0),
        ({"c0": "tech", "c1": "tech"}, {"pass_rate": 0.9}, {}, 1),
        ({"c0": "tech"}, {"pass_rate": 0.9, "recall": {"billing": 0.8}}, {}, 1),
        ({"c0": "tech"}, {"pass_rate": 0.9}, {0: {"must_pass": True}}, 1),
        ({"c0": "tech"}, {"pass_rate": 0.9}, {1: {"must_pass": "yes"}}, 0),
        ({"c0": "tech"}, {"tags": {"vip": 0.6}}, {0: {"tags": "vip"}, 1: {"tags": "vip"}}, 1),
        ({"c0": None}, {"pass_rate": 0.9}, {}, 0),
        ({"c0": None}, {"pass_rate": 0.9}, {0: {"must_pass": True}}, 3),
        ({"c0": None, "c1": "tech"}, {"pass_rate": 0.9}, {}, 3),
        ({"c0": None, "c1": "tech", "c3": "tech"}, {"pass_rate": 0.9}, {}, 1),
        ({"c0": None}, {"precision": {"tech": 0.75}}, {}, 0),
        ({"c0": None}, {"precision": {"tech": 0.76}}, {}, 3),
        ({"c2": None}, {"precision": {"tech": 1}}, {}, 0),
        ({"c0": None}, {"macro_f1": 0.9}, {}, 0),
        ({"c0": None}, {"macro_f1": 0.93}, {}, 3),
        ({f"c{n}": None for n in range(10)}, {"pass_rate": 0}, {}, 3),
        (dict.fromkeys(["c2", "c5", "c8"], "sales"), {"precision": {"tech": 0.1}}, {}, 1),
        ({"c0": "tech"}, None, {0: {"xfail": "ambiguous"}}, 0),
        ({"c0": "tech"}, None, {0: {"xfail": False}}, 1),
        ({"c0": "tech", "c1": "tech"}, None, {0: {"xfail": True}}, 1),
        ({"c0": "tech"}, {"pass_rate": 1}, {0: {"xfail": "ambiguous"}}, 0),
    ],
)
def test_the_verdict(suite, changes, gate, marks, code):
    expected = labelled(10)
    assert suite(expected, but(expected, **changes), marks, gate=gate).run().exit_code == code


def test_known_failures_and_gates_hold_under_adaptive_sampling(suite):
    expected = labelled(10)
    answers = wrong(expected, {0})
    assert suite(expected, answers, {0: {"xfail": "hard"}}, runs="auto").run().passed
    assert suite(["a"], ["b"], {0: {"xfail": "hard"}}, runs="auto").run().passed
    assert suite(expected, answers, runs="auto", gate={"pass_rate": 0.9}).run().passed
    assert suite(expected, answers, runs="auto", gate={"pass_rate": 0.91}).run().exit_code == 1


@pytest.mark.parametrize("keys", [{"gate": {"pass_rate": 0}}, {"marks": {2: {"xfail": "known"}}}])
def test_no_excuse_hides_a_secret_or_a_missing_golden(suite, monkeypatch, keys):
    assert suite(["a", "a", None], ["a", "a", "a"], **keys).run().exit_code == 1
    monkeypatch.setenv("OPENAI_API_KEY", key := "sk-0123456789abcdefghijklmnop")
    assert suite(["a", "a", "a"], ["a", "a", key], **keys).run().exit_code == 1


def test_a_run_of_some_cases_is_not_held_to_the_gate(suite):
    expected = labelled(10)
    gated = suite(expected, wrong(expected, {0}), gate={"pass_rate": 0.5, "recall": {"tech": 1}})
    assert gated.run(cases=["c1"]).passed
    run = gated.run(cases=["c0", "c1", "c2"])
    assert (run.exit_code, metrics(run).gate) == (1, None)


@pytest.mark.parametrize(
    ("gate", "expected", "said"),
    [
        ({"pass_rat": 0.9}, labelled(6), "Did you mean `pass_rate`"),
        ({"recall": {"biling": 0.9}}, labelled(6), "Did you mean `recall.billing`"),
        ({"recall": 0.9}, labelled(6), "a floor for each name"),
        ({"recall": {}}, labelled(6), "number"),
        ({"tags": {"vip": 0.9}}, labelled(6), "names no metric"),
        ({"pass_rate": 90}, labelled(6), "from 0 to 1"),
        ({"pass_rate": float("nan")}, labelled(6), "gate"),
        ({"latency": {"p95": 1}}, labelled(6), "no floor"),
        ({"macro_f1": 0.9}, ["Two\nlines"], "needs labels or fields"),
    ],
)
@pytest.mark.parametrize("selected", [{}, {"cases": ["c0"]}])
def test_a_key_that_names_nothing_is_refused_before_any_call(suite, tmp_path, gate, expected, said, selected):
    with pytest.raises(SuiteError, match=said):
        suite(expected, [], gate=gate).run(**selected)
    assert not list(tmp_path.rglob("*.vibenb-run"))


def test_only_a_real_drop_from_the_baseline_is_red(suite):
    expected, gate = labelled(60), {"pass_rate": 0.5}
    suite(expected, wrong(expected, {0, 1})).approve()
    small = suite(expected, wrong(expected, {1, 10, 11, 12}), gate=gate).run()
    assert small.passed
    assert (metrics(small).fixed, metrics(small).broke) == (["c0"], ["c10", "c11", "c12"])
    large = suite(expected, wrong(expected, {1, *range(10, 18)}), gate=gate).run()
    found = metrics(large).all["pass_rate"]
    assert (large.exit_code, found.status) == (1, "regressed")
    assert found.change.p_value == pytest.approx(stats.binomtest(1, 9, alternative="less").pvalue)
    before = sk.f1_score(expected, wrong(expected, {0, 1}), average="macro")
    assert metrics(large).all["macro_f1"].change.before == pytest.approx(before)
    outage = but(wrong(expected, {0, 1}), **{f"c{n}": None for n in range(10, 18)})
    assert suite(expected, outage, gate=gate).run().exit_code == 3


def test_a_drop_of_one_label_is_found_though_the_pass_rate_holds(suite):
    expected = labelled(90)
    suite(expected, wrong(expected, range(1, 30, 3))).approve()
    run = suite(
        expected, wrong(expected, range(0, 30, 3)), gate={"pass_rate": 0.5, "recall": {"billing": 0.5}}
    ).run()
    assert {key: each.status for key, each in metrics(run).all.items() if each.status} == {
        "pass_rate": "passed",
        "recall.billing": "regressed",
    }


def test_a_baseline_of_many_samples_is_no_luckier_than_a_run_of_one(suite):
    expected = ["a"] * 12
    suite(expected, [["b", "b", "b", "a"]] * 12).approve(runs=4)
    assert suite(expected, ["b"] * 12, gate={"pass_rate": 0}).run().passed


def test_the_baseline_holds_no_answer_or_field(suite, tmp_path):
    suite([{"private-key": 1}, "a"], [{"private-key": 2, "private-other": 1}, "private-text"]).approve()
    kept = "".join(path.read_text() for path in (tmp_path / ".vibenb" / "baselines").rglob("*.json"))
    assert "missed" in kept
    assert "private" not in kept


def test_latency_percentiles_are_those_of_numpy(suite):
    run = suite(labelled(30), labelled(30)).run()
    seconds = [case.seconds for case in run._result.suites[0].cases]
    assert [values(run)[f"latency.p{n}"] for n in (50, 95)] == pytest.approx(np.percentile(seconds, [50, 95]))


def test_simulated_builds_are_green_when_unchanged_and_red_when_broken():
    name = max(simulation.GATES, key=lambda each: len(simulation.GATES[each]))
    red = sum((simulation.trial([name], seed) for seed in range(5)), Counter())
    assert red == {(name, simulation.BROKEN): 5}


def test_labels_under_a_path_and_several_sets_of_them(suite):
    check = {"type": "golden", "path": "label"}
    answers = [{"label": "a", "why": "1"}, {"label": "b", "why": "2"}, {"why": "3"}, {"label": "b"}]
    run = suite(["a", "a", "b", "b"], answers, expect=[check], gate={"recall": {"a": 0.5}}).run()
    assert run.passed
    assert metrics(run).confusions[0].cells == {
        ("a", "a"): ["c0"],
        ("a", "b"): ["c1"],
        ("b", OTHER): ["c2"],
        ("b", "b"): ["c3"],
    }
    expected = [{"label": "a", "mood": True}, {"label": "b", "mood": False}] * 2
    answers = but(expected, c0={"label": "a", "mood": False})
    checks = [check, {"type": "golden", "path": "mood"}]
    gate = {"label": {"macro_f1": 1}, "mood": {"recall": {True: 0.5}}}
    run = suite(expected, answers, expect=checks, gate=gate).run()
    assert (run.exit_code, values(run)["mood.precision.false"]) == (0, 2 / 3)


def test_a_comparison_that_passes_under_min_still_has_its_mistakes(suite):
    run = suite([{"a": 1, "b": 1}], [{"a": 1, "b": 2}], expect=[{"type": "golden", "min": 0.5}]).run()
    assert (run.exit_code, values(run)["recall.b"]) == (0, 0)


def test_a_mean_score_decides_for_cases_that_are_only_measured(suite):
    scores = [0.9, 0.8, 0.85, 0.6, 0.95, 0.7, 0.75, 0.9]

    def scored(answers, gate):
        check = {"type": "custom", "name": "relevance", "evaluator": lambda output: float(output)}
        return suite([None] * 8, answers, expect=[check], gate=gate)

    run = scored(scores, {"relevance": 0.7}).run()
    row = run.metrics().set_index("metric").loc["relevance"]
    assert (run.exit_code, row["status"], row["cases"]) == (0, "passed", 8)
    assert (row["value"], row["spread"]) == pytest.approx((np.mean(scores), np.std(scores, ddof=1)))
    theirs = stats.ttest_1samp(scores, 0).confidence_interval()
    assert (row["low"], row["high"]) == pytest.approx(tuple(theirs), abs=1e-3)
    assert list(run.to_pandas()["score.relevance"]) == scores
    high = scored([1, 1, 1, 1, 1, 1, 1, 0.5], {"relevance": 0.7}).run().metrics().set_index("metric")["high"]
    assert high["relevance"] == 1
    assert scored(scores, {"relevance": 0.81}).run().exit_code == 1
    assert scored(scores, {"pass_rate": 0}).run().exit_code == 1
    assert scored(but(scores, c0=None), {"relevance": 0.7}).run().exit_code == 3
    assert run.approve().approved == 8
    assert scored(scores[::-1], {"relevance": 0.5}).run().passed
    lower = scored([each - 0.1 for each in scores], {"relevance": 0.5}).run()
    assert (lower.exit_code, metrics(lower).all["relevance"].change.p_value) == (1, pytest.approx(2**-8))


def test_metrics_that_follow_each_bless_are_those_of_the_run_opened_anew(suite, tmp_path):
    expected, marks = labelled(60), {n: {"tags": [f"t{n % 2}"]} for n in range(60)}
    gate = {"pass_rate": 0.5, "recall": dict.fromkeys(LABELS, 0.5)}
    suite(expected, wrong(expected, range(4)), marks, gate=gate).run().approve()
    run = suite(expected, but(wrong(expected, range(2, 14)), c20=None, c21="new"), marks, gate=gate).run()
    seen = set()
    for step in ("c2", "c5", "c21", "undo", "c8", "c11", "undo"):
        run.undo() if step == "undo" else run.bless(step)
        live, anew = metrics(run), metrics(vibenb.open_run(folder=tmp_path))
        assert (live.gate, live.fixed, live.broke) == (anew.gate, anew.fixed, anew.broke)
        assert live.confusions == anew.confusions
        assert list(live.all) == list(anew.all)
        for ours, theirs in zip(live.all.values(), anew.all.values(), strict=True):
            assert (ours.status, ours.cases) == (theirs.status, theirs.cases)
            assert ours.value == pytest.approx(theirs.value)
            assert ours.interval == pytest.approx(theirs.interval)
        seen.add(live.all["pass_rate"].value)
    assert len(seen) == 4


def test_a_drop_that_is_spread_over_the_gated_labels_is_found(suite):
    expected = labelled(60)
    suite(expected, expected).approve()
    run = suite(expected, wrong(expected, range(9)), gate={"recall": dict.fromkeys(LABELS, 0.5)}).run()
    assert (run.exit_code, metrics(run).all["gated_recall"].status) == (1, "regressed")
    assert list(run.to_pandas()["expected"]) == expected
