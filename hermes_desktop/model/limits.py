"""Bounds on what servers and clients may send. All are well above real use."""

MESSAGE_BYTES = 64 * 2**20
LIST_ITEMS = 10_000
LIST_PAGES = 1_000
NESTING = 100
CALL_NESTING = 250
"""Of arguments and results. The SDK gives up a little deeper."""
NOTICES_PER_SECOND = 1_000
NOTICE_CHARACTERS = 20_000
LOG_LINES_PER_SECOND = 500
LOG_LINE_CHARACTERS = 4_000
INPUT_ROUNDS = 10
