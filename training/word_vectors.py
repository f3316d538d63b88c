"""Vectors for common words, through which a word shares what is learnt about its near synonyms."""

import re
import shelve
import sys
from pathlib import Path

import numpy as np
from sentence_transformers import SentenceTransformer

BOTH_LANGUAGES = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
ENGLISH_ONLY = "sentence-transformers/all-MiniLM-L6-v2"
ENGLISH, CHINESE = "[a-z]{2,20}", "[\u4e00-\u9fff]"


def word_vectors(examples):
    """Features and their vectors. The scanner reads a Chinese word as a pair of characters."""
    both, english_only = map(SentenceTransformer, (BOTH_LANGUAGES, ENGLISH_ONLY))
    seen = {name for each in examples for sentence in each.sentences for name in sentence}
    words = {*english_only.tokenizer.vocab, *(each for each in seen if isinstance(each, str))}
    pieces = {piece.lstrip("▁") for piece in both.tokenizer.vocab}
    english = matching(ENGLISH, words)
    pairs, characters = matching(CHINESE * 2, pieces), matching(CHINESE, pieces)
    shared = np.vstack([encoded(both, some) for some in (english, pairs, characters)])
    finer = np.pad(encoded(english_only, english), ((0, len(pairs) + len(characters)), (0, 0)))
    return [*english, *map(tuple, pairs), *characters], np.hstack([shared, finer])


def matching(pattern, words):
    return sorted(word for word in words if re.fullmatch(pattern, word))


def encoded(model, words):
    """Encoding is most of the trainer's work, so the environment keeps the vectors."""
    with shelve.open(Path(sys.prefix) / "word-vectors") as kept:
        name = model.tokenizer.name_or_path
        known = kept.get(name, {})
        if new := [word for word in words if word not in known]:
            known |= zip(new, model.encode(new, batch_size=512), strict=True)
            kept[name] = known
    vectors = np.array([known[word] for word in words])
    vectors = vectors - vectors.mean(axis=0)
    return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)
