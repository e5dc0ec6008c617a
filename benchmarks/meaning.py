"""`meaning: local` beside edit distance and embedding cosine. Exits 1 if a target is missed.

    OMP_NUM_THREADS=1 python benchmarks/meaning.py PAIRS.jsonl [--all]

Each line has `golden`, `output` and `facts_changed`. Our figures are for pairs from SummEdits (Laban et al., 2023;
salesforce/factualNLG, Apache-2.0). The pairs are split by golden: the settings were chosen on one half, and this
scores the other, or with `--all` both. The two baselines get their best threshold on the scored pairs. Needs the
extra `local` and the group `bench-meaning`.
"""

import asyncio
import hashlib
import json
import sys
import time
from pathlib import Path

import numpy as np
import onnxruntime
from huggingface_hub import hf_hub_download
from rapidfuzz.distance import Levenshtein
from tokenizers import Tokenizer

from vibenb.meaning.comparison import compare
from vibenb.meaning.deciding import Decisions
from vibenb.meaning.local import Local

AT_ONCE = 8
"""A suite's default `concurrency`."""


async def verdicts_of(pairs, local):
    slots = asyncio.Semaphore(AT_ONCE)

    async def passed(golden, output):
        async with slots:
            decisions = Decisions()
            compare(golden, output, decisions)
            await decisions.settle(local)
            statuses = {each.status for each in compare(golden, output, decisions)}
            return False if "differs" in statuses else None if "undecided" in statuses else True

    return await asyncio.gather(*(passed(*pair) for pair in pairs))


def report(name, flagged, changed):
    caught, kept = flagged[changed].mean(), 1 - flagged[~changed].mean()
    print(
        f"{name}: caught {caught:.1%}, rewordings passed {kept:.1%}, balanced {(caught + kept) / 2:.1%}",
        flush=True,
    )
    return caught, (caught + kept) / 2


def best_cut(scores, changed):
    scores = np.array(scores)
    return max((scores < cut for cut in scores), key=lambda low: low[changed].mean() - low[~changed].mean())


def cosines(pairs):
    name = "Xenova/all-MiniLM-L6-v2"
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    session = onnxruntime.InferenceSession(hf_hub_download(name, "onnx/model.onnx"), options)
    tokenizer = Tokenizer.from_file(hf_hub_download(name, "tokenizer.json"))
    tokenizer.no_padding()
    tokenizer.enable_truncation(256)
    vectors = {}
    for text in {text for pair in pairs for text in pair}:
        ids = np.array([tokenizer.encode(text).ids])
        given = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
        vector = session.run(None, given)[0][0].mean(axis=0)
        vectors[text] = vector / np.linalg.norm(vector)
    return [vectors[golden] @ vectors[output] for golden, output in pairs]


def main(path, *flags):
    rows = map(json.loads, Path(path).read_text(encoding="utf-8").splitlines())
    rows = [row for row in rows if "--all" in flags or hashlib.sha256(row["golden"].encode()).digest()[0] % 2]
    pairs = [(row["golden"], row["output"]) for row in rows]
    changed = np.array([row["facts_changed"] for row in rows])
    local = Local()
    start = time.process_time()
    verdicts = asyncio.run(verdicts_of(pairs, local))
    seconds = (time.process_time() - start) / len(pairs)
    print(
        f"{len(pairs)} pairs, {changed.sum()} changed, {verdicts.count(None)} with no verdict (counted as flagged)"
    )
    print(f"{seconds:.3f} CPU seconds a pair")
    figures = report("meaning: local", np.array([verdict is not True for verdict in verdicts]), changed)
    report(
        "edit distance", best_cut([Levenshtein.normalized_similarity(*p) for p in pairs], changed), changed
    )
    report("embedding cosine", best_cut(cosines(pairs), changed), changed)
    return int(min(figures) < 0.85 or seconds > 0.15)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
