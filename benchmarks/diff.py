"""The diff beside deepdiff, in one run. Exits 1 if a result is wrong or a target is missed."""

import json
import random
import sys
import time

from deepdiff import DeepDiff

from vibenb import diff
from vibenb.diffing import words


def timed(work, repeats=3):
    """The least processor time of a few tries, and the result."""
    times = []
    for _ in range(repeats):
        start = time.process_time()
        result = work()
        times.append(time.process_time() - start)
    return min(times), result


def shuffled(size, keyed):
    """Records with one in 100 edited and one in 1,000 inserted."""
    rng = random.Random(size)

    def record(n):
        name = {"id": n, "name": f"item {n}"} if keyed else {"row": n // 250, "seat": n % 250}
        return name | {"price": rng.randrange(10_000) / 100, "qty": rng.randrange(9), "tags": ["a", "b"]}

    golden = [record(n) for n in range(size)]
    output = json.loads(json.dumps(golden))
    edited = rng.sample(range(size), size // 100)
    for n in edited:
        output[n]["qty"] += 10
    added = [record(size + n) for n in range(size // 1000)]
    output += added
    rng.shuffle(output)
    paths = [f"changed [{'id=' if keyed else ''}{n}].qty" for n in edited]
    return golden, output, sorted(["moved $", *paths, *(f"new {record}" for record in added)])


def time_records(golden, output, expected):
    seconds, found = timed(lambda: diff(golden, output))
    if sorted(f"{d.kind} {d.output if d.kind == 'new' else d.path}" for d in found.differences) != expected:
        sys.exit(f"Wrong result: {found}")
    return seconds


def invoices(count):
    """Small documents, of which a third have a changed total and a third a changed line."""
    for n in range(count):
        lines = [{"sku": f"S{n}-{k}", "qty": k + 1, "price": 2.5 * k} for k in range(3)]
        golden = {
            "number": f"INV-{n}",
            "vendor": {"name": "Acme", "city": "Oslo"},
            "total": n + 0.5,
            "lines": lines,
        }
        output = json.loads(json.dumps(golden))
        if n % 3 == 1:
            output["total"] += 1
        elif n % 3 == 2:
            output["lines"][1]["qty"] += 1
        yield golden, output, [[], ["total"], [f"lines[sku=S{n}-1].qty"]][n % 3]


def beside(name, ours, theirs, target):
    print(f"{name}: {ours:.3f} s, deepdiff {theirs:.2f} s, {theirs / ours:.1f}x faster (target {target}x)")
    return theirs / ours >= target


def main():
    golden, output, expected = shuffled(5000, keyed=True)
    theirs, _ = timed(lambda: DeepDiff(golden, output, ignore_order=True), 1)
    met = [beside("5,000 shuffled records", time_records(golden, output, expected), theirs, 20)]

    documents = list(invoices(10_000))
    ours, _ = timed(lambda: sum(len(diff(a, b).differences) for a, b, _ in documents))
    if any([d.path for d in diff(a, b).differences] != paths for a, b, paths in documents):
        sys.exit("Wrong result for a small document")
    theirs, _ = timed(lambda: sum(len(DeepDiff(a, b)) for a, b, _ in documents), 1)
    met.append(beside("10,000 small documents", ours, theirs, 15))

    small, large = (time_records(*shuffled(size, keyed=False)) for size in (5000, 50_000))
    print(
        f"Records with no key: 5,000 in {small:.3f} s, 50,000 in {large:.3f} s, {large / small:.1f}x the time"
    )
    met.append(large / small < 20)

    text = " ".join(random.Random(0).choices([f"word{n}" for n in range(5000)], k=570_000))
    edited = text.replace(" word77 ", " other ")
    print(f"Word diff of {len(text) / 1e6:.1f} MB: {timed(lambda: words(text, edited), 1)[0]:.2f} s")
    sys.exit(0 if all(met) else "A target was missed")


if __name__ == "__main__":
    main()
