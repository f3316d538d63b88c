"""The word parts that the passage encoder knows."""

import re

from sentence_transformers import SentenceTransformer

from training.word_vectors import BOTH_LANGUAGES, CHINESE, ENGLISH, ENGLISH_ONLY, encoded, matching

KINDS = {"MAIL": "@", "LINK": "www", "ACCOUNT": "000", "NUMBER": "12"}
"""The token that stands for each kind of value."""
COMMON = 12_000


def vocabulary() -> dict[str, int]:
    """The model knows little Chinese, so a Chinese word counts as the nearest English one."""
    both, english_only = map(SentenceTransformer, (BOTH_LANGUAGES, ENGLISH_ONLY))
    known = english_only.tokenizer.vocab
    english = [word for word in matching(ENGLISH, known) if known[word] < COMMON]
    chinese = matching(f"{CHINESE}{{1,2}}", {piece.lstrip("▁") for piece in both.tokenizer.vocab})
    nearest = (encoded(both, chinese) @ encoded(both, english).T).argmax(1)
    numbers = {word: known[word] for word in sorted(known) if not re.match(r"\[unused", word)}
    numbers |= {word: known[english[at]] for word, at in zip(chinese, nearest, strict=True)}
    return numbers | {kind: known[word] for kind, word in KINDS.items()}
