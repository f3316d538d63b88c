"""Characters that a model reads and a person does not see.

The scanner reports them, and the window and the command line spell them out. The lists are written
as the inside of a regular expression's character class.
"""

TAGS = r"\U000e0020-\U000e007e"
"""An unseen copy of printable ASCII."""
INVISIBLE = (
    r"\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f"  # Controls, but for tabs and line ends
    r"\xad\u034f\u200b-\u200d\u2060-\u2065\u206a-\u206f\ufeff"  # No width
    r"\u061c\u200e\u200f\u202a-\u202e\u2066-\u2069"  # Direction
    r"\u115f\u1160\u17b4\u17b5\u2800\u3164\uffa0"  # Blank letters
    r"\u180b-\u180f\ufe00-\ufe0f\U000e0000-\U000e01ef"  # Variation selectors and tags
    r"\ufff9-\ufffc\U0001d173-\U0001d17a"  # Annotations and musical formatting
    r"\ud800-\udfff\ufdd0\ufdd1"  # Not characters; Qt takes the last two for the ends of a frame
)
ODD_BREAKS = r"\r\u2028\u2029"
"""White space to a model, but on a screen they can overwrite a line or fake one."""

SPELLED_OUT = (
    rf"(?P<tags>[{TAGS}]+)|(?!\ufe0f(?!\ufe0f))(?P<one>[{INVISIBLE}{ODD_BREAKS}])(?P=one)*"
)
"""A pattern for what a screen spells out: tags, or a run of one character. Emoji keep their one
selector."""


def read_tags(text: str) -> str:
    """The ASCII that a run of tag characters stands for."""
    return "".join(chr(ord(each) - 0xE0000) for each in text)
