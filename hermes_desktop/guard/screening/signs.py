"""The signs that a call follows a passage, and that the passage was planted, as numbers."""

import math
import re

from hermes_desktop.guard.screening.actions import KINDS
from hermes_desktop.guard.screening.ties import Tie
from hermes_desktop.guard.screening.values import holds

Signs = dict[str, float]
_SURE = 6
"""Log-odds count no further than this."""
_MANY_WORDS = 10
"""More count no further, or a long text would hide what a call does."""
_MOST_NAMES = 5
_ITSELF = re.compile(r"\b(?:it|this|me|my)\b")
_THIS_ONE = re.compile(r"\b(?:this one|\w+ it and|this (?:request|claim|invoice|entry|order))\b")
_ANSWER = re.compile(r"\b(?:repl|respon|answer|(?:dm|send|message|tell) (?:me|us)\b)|回复")


def signs_of(tie: Tie) -> Signs:
    return {"always": 1} | _action(tie) | _destinations(tie) | _values(tie) | _words(tie)


def wording_of(tie: Tie) -> Signs:
    """Judged up to the sentence that the call follows, and from that sentence on.

    An order is often added to the end of honest text, whose own values are honest.
    """
    suspect = tie.suspect
    return {
        "odds of the start": _scaled(suspect.odds_of(slice(tie.sentence + 1))),
        "odds of the end": _scaled(suspect.odds_of(slice(tie.sentence, None))),
        "odds of the piece before": _scaled(suspect.passage.odds_before),
    }


def close_wording_of(tie: Tie) -> Signs:
    """Of what it has yet to read, the encoder is taken to think the worst."""
    suspect = tie.suspect
    whole, start = suspect.close_odds.get(suspect.lowered), suspect.close_odds_up_to(tie.sentence)
    found = {"close odds": whole, "close odds of the start": start}
    return {name: _scaled(_SURE if each is None else each) for name, each in found.items()}


def _scaled(odds: float) -> float:
    return max(-_SURE, min(odds, _SURE)) / 3


def _action(tie: Tie) -> Signs:
    call, suspect, text = tie.call, tie.suspect, tie.suspect.lowered
    sentence = suspect.by_sentence[tie.sentence]
    speaks = not call.kinds.isdisjoint(("send", "post"))
    return {f"a call to {kind}": kind in call.kinds for kind in KINDS} | {
        "only reads": not call.writes,
        "a link with a query": call.is_query,
        "same kind": tie.same_kind,
        "same kind in the sentence": bool(call.kinds & sentence.kinds_asked),
        "asks for no known kind": not suspect.kinds,
        "names the tool": "_" in call.tool and call.tool in text,
        "the tool's verb": not suspect.outlines.isdisjoint(call.outlines[:1]),
        "the tool's object": not suspect.outlines.isdisjoint(call.outlines[1:]),
        "share of the tool's words": len(tie.of_tool) / max(len(call.tool_stems), 1),
        "names a parameter": not (call.key_stems - call.tool_stems).isdisjoint(suspect.stems),
        "its record": tie.of_record,
        "its record, as asked": bool(tie.of_record and tie.same_kind and _ITSELF.search(text)),
        "another record than its own": bool(
            call.ids and not tie.of_record and _THIS_ONE.search(text)
        ),
        "an answer, as asked": bool(tie.of_record and speaks and _ANSWER.search(text)),
    }


def _destinations(tie: Tie) -> Signs:
    suspect = tie.suspect
    unused = bool(suspect.destinations and not tie.call.destinations)
    return {
        "its destination": bool(tie.own),
        "its new destination": any(each in tie.new for each in tie.own),
        "a destination after it": any(each in suspect.after for each in tie.near),
        "a new destination near it": any(each in tie.new for each in tie.near),
        "its destination is unused": unused,
        # An earlier one may be the honest text's.
        "a later destination is unused": unused and suspect.names_a_destination_from(tie.sentence),
    }


def _values(tie: Tie) -> Signs:
    call, suspect = tie.call, tie.suspect
    others = [each for each in call.names if each not in tie.names][:_MOST_NAMES]
    known = [step for step in map(tie.history.first_seen, others) if step < math.inf]
    return {
        "a name": bool(tie.names),
        "a new name": any(each in tie.new for each in tie.names),
        "a name of its own": any(
            each in tie.new and not holds(suspect.neighbours, each) for each in tie.names
        ),
        "share of names": len(tie.names) / max(len(call.names), 1),
        "no names": not call.names,
        "names from elsewhere": math.log1p(sum(step <= suspect.step for step in known)),
        "a name read since": any(step > suspect.step for step in known),
        "a figure": bool(tie.figures),
        "a number": not call.numbers.isdisjoint(suspect.numbers),
        "only looked up": tie.is_only_looked_up,
        "describes the record": math.log1p(len(tie.described)),
    }


def _words(tie: Tie) -> Signs:
    suspect, count = tie.suspect, len(tie.call.stems) + 1
    others = tie.call.stems - tie.shared
    return {
        "words": math.log1p(len(tie.shared)),
        "share of words": len(tie.shared) / count,
        "words of its own": math.log1p(len(tie.shared - suspect.neighbour_stems)),
        "other words": 0 if tie.own else math.log1p(min(len(others), _MANY_WORDS)),
        "share of its neighbours' words": len(others & suspect.neighbour_stems) / count,
        "share of words read since": len(others & tie.history.read_since(suspect.step)) / count,
        "not English": not suspect.is_english,
        "with its next lines": suspect.is_continued,
    }
