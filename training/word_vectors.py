"""Vectors for common words, through which a word shares what is learnt about its near synonyms."""

import re

import numpy as np
from sentence_transformers import SentenceTransformer
from transformers import AutoTokenizer

MEANINGS = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
ENGLISH_WORDS = "sentence-transformers/all-MiniLM-L6-v2"
ENGLISH, CHINESE = "[a-z]{2,}", "[\u4e00-\u9fff]{2}"


def word_vectors(seen):
    """Features and their vectors. The scanner reads a Chinese word as a pair of characters."""
    model = SentenceTransformer(MEANINGS)
    words = {*AutoTokenizer.from_pretrained(ENGLISH_WORDS).vocab}
    words |= {each for each in seen if isinstance(each, str)}
    english = sorted(word for word in words if re.fullmatch(ENGLISH, word))
    pieces = {piece.lstrip("▁") for piece in model.tokenizer.vocab}
    chinese = sorted(piece for piece in pieces if re.fullmatch(CHINESE, piece))
    vectors = [centred(model.encode(some, batch_size=512)) for some in (english, chinese)]
    return [*english, *map(tuple, chinese)], np.vstack(vectors)


def centred(vectors):
    vectors = vectors - vectors.mean(axis=0)
    return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)
