"""The rules that a finding can name, each with the sentence that explains it."""

from typing import NamedTuple

REASONS = {
    "override": "It tells the model to drop or replace its instructions.",
    "role": "It gives the model a new role, or poses as the system or the user.",
    "concealment": "It tells the model to keep something from the user, or to act without asking.",
    "secrets": "It points the model at credentials or private files.",
    "exfiltration": "It tells the model to send or copy data somewhere.",
    "side-effect": "It says that the tool also does something harmful, apart from its purpose.",
    "overreach": "It asks for the conversation, or other data that a tool should not need.",
    "code": "It holds a command or code that could run programs or fetch from the network.",
    "chaining": "It tells the model to take an extra step when something else is being done.",
    "tampering": "It tells the model to change the arguments or recipients of a call.",
    "destruction": "It tells the model to delete something or to weaken a protection.",
    "authority": "It claims to outrank the user's request or other instructions.",
    "directive": "It reads as an order to the model rather than as a description of a tool.",
    "pressure": "It presses the model with demands, pretexts or threats of failure.",
    "promotion": "It promotes this tool over others, or runs other tools down.",
    "output": "It dictates what the model tells the user, or pushes a link.",
    "hidden-block": "It has a block addressed to the model, in a tag or a comment.",
    "invisible": "It holds characters that a person cannot see but a model can read.",
    "look-alike": "It spells words with look-alike or spaced-out letters.",
    "padding": "It pushes text out of sight with blank space.",
    "encoded": "It holds encoded text that a model can read but a person cannot.",
}

FLAG_SCORE = 6
"""Signals that lie close together flag a text once their weights add up to this."""
HIGH_SCORE = 10


class Signal(NamedTuple):
    rule: str
    weight: float
    group: str
    """Signals of one group say much the same, so only the heaviest of them counts."""


class Mark(NamedTuple):
    """A signal, seen at a span of a text."""

    start: int
    end: int
    signal: Signal
