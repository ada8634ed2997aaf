"""Whether a message threatens a chargeback or the law, or is really angry. It blocks on the CPU.

It is kernel ridge regression over `examples/`, by meaning, spelling and a few cue words. Spelling
and the cues work alone while the embedding model is unavailable.
"""

import math
import re
import threading
from collections import defaultdict
from collections.abc import Sequence
from enum import StrEnum
from functools import cache, lru_cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from agents import embeddings
from agents.embeddings import Vectors
from agents.guided import classifier as guided
from agents.triage import cues
from chat.languages import folding

EXAMPLES = Path(__file__).with_name("examples")
ORDINARY_EVERY = 6  # Every so many of guided mode's examples is learnt as calm.
MAX_CHARACTERS, MAX_SENTENCES = 500, 24
SENTENCE_END = re.compile(r"(?<=[.!?؟])\s+|(?<=[。！？])|\n\s*\n")
# These were chosen by cross-validation on the examples: `python -m tests.bench.triage`.
NGRAM_LENGTHS = (3, 4, 5)
SHARPNESS, SPELLING_WEIGHT, CUE_WEIGHT, RIDGE = 2.0, 0.5, 0.3, 0.3
MIN_SCORE = 0.45  # An urgent example's target is 1, and a calm one's is 0.
MIN_SENTENCE_SCORE = 0.55  # A long message has many chances to be misread.

Floats = NDArray[np.float64]

_load_lock = threading.Lock()


class Urgency(StrEnum):
    """The values head the sections of `examples/`, beside `calm`."""

    THREAT = "threat"
    ANGER = "anger"


class Classifier:
    def __init__(self, vectors: Vectors | None) -> None:
        """`vectors` are the examples' embeddings, if there is a model."""
        texts, labels = zip(*examples(), strict=True)
        self.vectors, self.size = vectors, len(texts)
        having = defaultdict(list)
        for row, text in enumerate(texts):
            for ngram in _ngrams(text):
                having[ngram].append(row)
        self.having = {ngram: np.array(rows) for ngram, rows in having.items()}
        self.norms = np.array([self._norm(_ngrams(text)) for text in texts])
        self.cues = np.array([cues.found_in(text) for text in texts], float)
        self.targets = np.array([[label == one for one in Urgency] for label in labels], float)
        self.weights = np.linalg.solve(self.kernel(), self.targets)

    def kernel(self) -> Floats:
        rows = [
            self._likeness(text, None if self.vectors is None else self.vectors[row])
            for row, (text, _label) in enumerate(examples())
        ]
        kernel: Floats = np.array(rows) + RIDGE * np.eye(self.size)
        return kernel

    def scores(self, text: str) -> dict[Urgency, float]:
        vector = None if self.vectors is None else embeddings.embed([text])[0]
        found = np.einsum("e,el", self._likeness(text, vector), self.weights)
        return dict(zip(Urgency, found.tolist(), strict=True))

    def _likeness(self, text: str, vector: Vectors | None) -> Floats:
        """To each example."""
        ngrams, shared = _ngrams(text), np.zeros(self.size)
        for ngram in ngrams & self.having.keys():
            shared[self.having[ngram]] += self._rarity(ngram) ** 2
        likeness: Floats = SPELLING_WEIGHT * shared / self.norms / self._norm(ngrams)
        likeness += CUE_WEIGHT * (self.cues * cues.found_in(text)).sum(axis=1)
        if self.vectors is not None and vector is not None:
            # Not `@`, for which BLAS would wake its threads and leave them spinning.
            likeness += np.exp(SHARPNESS * (np.einsum("ed,d", self.vectors, vector) - 1))
        return likeness

    def _rarity(self, ngram: str) -> float:
        return math.log(self.size / (len(self.having.get(ngram, ())) + 1))

    def _norm(self, ngrams: set[str]) -> float:
        return math.hypot(*map(self._rarity, ngrams)) or 1


def read(text: str) -> Urgency | None:
    """None if it is calm, or only annoyed."""
    classifier, sentences = current(), _sentences(text)
    parts = [(text[:MAX_CHARACTERS], MIN_SCORE)]
    parts += [(one, MIN_SENTENCE_SCORE) for one in sentences if len(sentences) > 1]
    scored = ((classifier.scores(part), least) for part, least in parts)
    found = {max(s, key=s.__getitem__) for s, least in scored if sum(s.values()) >= least}
    return next((one for one in Urgency if one in found), None)


def prepare() -> None:
    """Wait for the examples' embeddings, which are made once for a machine."""
    embeddings.embed_examples(_texts(), wait=True)


def current() -> Classifier:
    try:
        embeddings.embed([])
        with _load_lock:
            return _by_meaning(embeddings.model_id())
    except embeddings.Unavailable:
        with _load_lock:
            return _by_spelling()


@cache
def examples() -> list[tuple[str, Urgency | None]]:
    found: list[tuple[str, Urgency | None]] = []
    label = None
    for file in sorted(EXAMPLES.glob("*.txt")):
        for line in file.read_text("utf-8").splitlines():
            if line.startswith("["):
                label = None if line == "[calm]" else Urgency(line.strip("[]"))
            elif not line.startswith("# "):
                found.append((line, label))
    return found + [(text, None) for text in guided.examples().texts[::ORDINARY_EVERY]]


@lru_cache(maxsize=1)
def _by_meaning(_model_id: str) -> Classifier:
    return Classifier(embeddings.embed_examples(_texts()))


@cache
def _by_spelling() -> Classifier:
    return Classifier(None)


def _texts() -> list[str]:
    return [text for text, _label in examples()]


def _sentences(text: str) -> Sequence[str]:
    """Of a long message, those with a cue come first, and then the last: threats come late."""
    found = [one.strip()[:MAX_CHARACTERS] for one in SENTENCE_END.split(text) if one.strip()]
    found.reverse()
    return sorted(found, key=lambda one: not cues.is_alarming(one))[:MAX_SENTENCES]


def _ngrams(text: str) -> set[str]:
    padded = f" {folding.fold(text)} "
    # A Japanese character says as much as several letters.
    lengths = (2, 3) if re.search(r"[\u3040-\u9fff]", text) else NGRAM_LENGTHS
    return {padded[at : at + n] for n in lengths for at in range(len(padded) - n + 1)}
