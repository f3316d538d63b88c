"""The words that the passage network knows, and what each means to two pretrained encoders."""

import re
from pathlib import Path

import numpy as np

OTHER_LANGUAGES, CHINESE = 7_000, 6_000
"""How many of the commonest words of each are known."""


def meanings(cache: Path) -> tuple[list[str], np.ndarray]:
    """They take a few minutes to compute, so they are kept in a file."""
    if not cache.exists():
        words, vectors = _computed()
        with cache.open("wb") as file:
            np.savez(file, words=words, vectors=vectors)
    stored = np.load(cache)
    return stored["words"].tolist(), stored["vectors"]


def _computed() -> tuple[list[str], np.ndarray]:
    from sentence_transformers import SentenceTransformer

    from training.word_vectors import BOTH_LANGUAGES, ENGLISH_ONLY, encoded

    many, one = map(SentenceTransformer, (BOTH_LANGUAGES, ENGLISH_ONLY))
    english = sorted(each for each in one.tokenizer.vocab if re.fullmatch("[a-z]{1,20}", each))
    by_use = sorted(many.tokenizer.vocab.items(), key=lambda pair: pair[1])
    pieces = [piece.lower() for piece, _ in by_use]
    alphabetic = (each[1:] for each in pieces if re.fullmatch("▁[a-zß-ÿа-я]{4,20}", each))
    known = set(english)
    others = [each for each in dict.fromkeys(alphabetic) if each not in known][:OTHER_LANGUAGES]
    ideographic = (
        each for each in pieces if re.fullmatch("[\u3040-\u30ff\u4e00-\u9fff]{1,2}", each)
    )
    words = [*english, *others, *list(ideographic)[:CHINESE]]
    finer = np.pad(encoded(one, english), ((0, len(words) - len(english)), (0, 0)))
    return words, np.hstack([encoded(many, words), finer])
