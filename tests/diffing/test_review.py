import msgspec

from vibenb.diffing import Grouping, diff, noise, offers, tree
from vibenb.values import ABSENT


def outline(rows):
    return [(row.depth, row.label, row.status) for row in rows]


def test_the_tree_folds_what_is_unchanged_and_opens_it_by_id():
    golden = {"a": 1, "b": 2, "big": 10**30, "at": 1, "price": 1, "note": "pay in 30 days"}
    output = golden | {"big": 10**30 + 1, "at": 2, "price": 1.01, "note": "pay in 60 days"}
    found = diff(golden, output, rules={"at": {"ignore": True}, "price": {"numeric_tolerance": 0.1}})
    rows = tree(found, display={"sections": [{"path": "note", "label": "Terms"}]})
    assert [row.status for row in rows] == ["same", "changed", "ignored", "tolerated", "changed"]
    assert (rows[0].label, rows[1].output, rows[4].section) == ("2 unchanged", str(10**30 + 1), "Terms")
    assert [text for status, text in rows[4].words if status != "same"] == ["30", "60"]
    assert outline(tree(found, [rows[0].id]))[:2] == [(0, "a", "same"), (0, "b", "same")]


def test_the_tree_is_bounded_and_every_difference_can_be_reached():
    found = diff({"n": list(range(450)), "t": "x " * 50_000 + "a"}, {"n": [], "t": "x " * 50_000 + "b"})
    rows, expanded = tree(found), []
    assert len(msgspec.json.encode(rows)) < 30_000
    assert rows[-1].golden != rows[-1].output
    while folds := [row.id for row in rows if row.folded]:
        expanded += folds
        rows = tree(found, expanded)
    assert {row.difference for row in rows} - {None} == {d.id for d in found.differences}


def test_the_tree_shows_an_output_that_has_no_golden():
    assert outline(tree(diff(ABSENT, {"a": 1}))) == [(0, "$", "new"), (1, "a", "new")]


def test_a_run_is_settled_in_a_few_groups():
    grouping, diffs = Grouping(), []
    for n in range(100):
        golden = {"currency": "$", "total": n % 40, "ok": True, "lines": [{"sku": "A"}]}
        output = golden | {"currency": "USD" if n < 90 else f"c{n}", "total": n % 40 + 1}
        diffs.append(diff(golden, output | ({"lines": [{"sku": "A", "tax": n}]} if n < 40 else {})))
        grouping.add(f"case-{n}", diffs[-1])
    groups = grouping.groups()
    assert [group.sentence for group in groups] == [
        "`total` changed by +1 in 100 cases",
        "`currency`: `$` -> `USD` in 90 cases",
        "`lines[sku=A].tax` new as a number in 40 cases",
        "`currency` changed to other text in 10 cases",
    ]
    assert all(sum(g.contains(d) for g in groups) == 1 for each in diffs for d in each.differences)
    assert {("ok", 100, 100), ("lines[*].tax", 0, 40), ("total", 0, 100)} <= set(grouping.accuracy())


def test_noise_gets_the_narrowest_rule_for_each_field():
    outputs = [
        {"same": 1, "name": name, "total": total, "tags": tags, "mood": mood, "id": f"run-{n}"}
        for n, (name, total, tags, mood) in enumerate(
            [
                ("Al", 100, [1, 2], "ok"),
                ("AL", 101, [2, 1], "fine"),
                ("al", 99, [1, 2], "ok"),
                ("Al", 100, [1, 2], "ok"),
            ]
        )
    ]
    rules = {found.pattern: found.offers[0].rule for found in noise(outputs)}
    assert sorted(rules.pop("mood")["alternatives"]) == ["fine", "ok"]
    assert rules == {
        "name": {"ignore_case": True},
        "total": {"numeric_tolerance": 0.021},
        "tags": {"kind": "set"},
        "id": {"ignore": True},
    }


def test_ignoring_the_whole_output_is_never_offered():
    found = diff("yes", "no", rules={"$": {"alternatives": ["yep"]}})
    assert [offer.rule for offer in offers(found, found.differences[0])] == [{"alternatives": ["yep", "no"]}]
