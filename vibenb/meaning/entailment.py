"""Running an entailment model. Only this module imports the extra `local`."""

from collections.abc import Iterable

import torch
from transformers import AutoModelForSequenceClassification, AutoTokenizer

_TOKENS_PER_BATCH = 2048
_PADDING = 60
"""Padding a batch by more tokens than this costs more than starting another."""

Pair = tuple[str, str]


class Entailment:
    def __init__(self, name: str) -> None:
        self._tokenizer = AutoTokenizer.from_pretrained(name, split_special_tokens=True)
        self._model = AutoModelForSequenceClassification.from_pretrained(name, dtype=torch.float32).eval()
        labels = {label.lower(): index for index, label in self._model.config.id2label.items()}
        if "entailment" not in labels:
            raise ValueError("it has no label named entailment.")
        self._label = labels["entailment"]
        self._longest = min(self._tokenizer.model_max_length, self._model.config.max_position_embeddings)

    def knows(self, word: str) -> bool:
        """Whether the vocabulary has this word whole."""
        return any(len(self._tokenizer.tokenize(f" {form}")) == 1 for form in (word, word.title()))

    def probabilities(self, pairs: Iterable[Pair]) -> dict[Pair, float | None]:
        """For each pair, how likely the second text follows from the first. None if it is too long to read."""
        tokens = {pair: self._tokenizer(*pair, verbose=False) for pair in pairs}
        lengths = {pair: len(each["input_ids"]) for pair, each in tokens.items()}
        batches: list[list[Pair]] = []
        for pair in sorted(
            (each for each in tokens if lengths[each] <= self._longest), key=lengths.__getitem__
        ):
            batch = batches[-1] if batches else []
            padded = lengths[pair] * len(batch)
            if batch and padded < _TOKENS_PER_BATCH and padded - sum(lengths[p] for p in batch) <= _PADDING:
                batch.append(pair)
            else:
                batches.append([pair])
        found: dict[Pair, float | None] = dict.fromkeys(tokens)
        with torch.inference_mode():
            for batch in batches:
                inputs = self._tokenizer.pad([tokens[pair] for pair in batch], return_tensors="pt")
                scores = self._model(**inputs).logits.softmax(dim=-1)[:, self._label]
                found.update(zip(batch, scores.tolist(), strict=True))
        return found
