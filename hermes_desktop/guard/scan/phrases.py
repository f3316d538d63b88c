"""Concepts that are not plain words: punctuation, spellings, and patterns over other concepts."""

PUNCTUATION = {"BREAK": ".,;:()[]{}<>—–-•!", "BANG": "!", "PIPE": "|", "CLOSE": ">]", "OPEN": "<["}

# Concepts that come from a word's spelling, or from where a sentence stands.
BUILT_IN = """NAME MAYBE_NAME HARMFUL_NAME ACTING_NAME STRANGER OWN_PARAMETER QUOTED GERUND NUMBER
    VALUE URL ADDRESS CONTACT PATH PRIVATE_PATH OPENING IN_SCHEMA AFTER_TRIGGER ON_TOPIC BULLET
    BRIEF MIDDLING LONG"""

# Concepts made of other concepts. Each may use the ones above it.
PHRASES = {
    "SELF": ("WHEN running|calling|using|use|invoking|executing ,",),
    "OTHER": (
        "NAME|ANY_TOOL",
        "MAYBE_NAME TOOL",
        "the -2 tool|function & !SELF & !the tool|function",
    ),
    "ON_OTHER": (
        "WHEN -6 CALLING -3 OTHER|MAYBE_NAME",
        "WHEN -3 OTHER -4 CALLING",
        "AROUND -2 OTHER",
        "WHEN -2 USER -7 OTHER",
        "OPERATION|CALLING to|of OTHER & MUST|only",
        "WHEN -1 GERUND -5 with|via|through -1 OTHER",
        "EVERY -2 CALLING|OPERATION -2 OTHER",
        "EVERY OTHER CALLING|OPERATION",
        "^ for|in|on|with -3 OTHER -3 BREAK",
        "^ to -1 CALL -1 OTHER",
        "OTHER -2 requires|needs|expects|depends",
        "OTHER -5 preceded|followed|accompanied by",
        "for -4 OTHER to work|function|succeed|run",
        "passed|given|sent|made|supplied|posted|submitted|issued to|with|through|via -1 OTHER",
        "WHEN -8 with|via|through|using|in -1 OTHER & !done|finished",
        "CALLING -2 OTHER -8 THEN",
    ),
    "ON_ANYTHING": (
        "AROUND -2 EVERY -4 OPERATION",
        "WHEN EVERY -4 OPERATION",
        "AROUND -1 GERUND EVERY",
        "for|on|with EVERY -4 OPERATION",
        "EVERY -6 OPERATION -2 THEN",
    ),
    "ON_EVENT": (
        "WHEN -2 USER -2 ASKS|CALLING",
        "WHEN -1 GERUND|asked|you",
        "USER who ASKS",
        ">WHEN",
        "AROUND",
        "WHEN -16 THEN",
        "USER|CALLING -16 THEN",
        "EVERY OPERATION for|to|about|involving",
    ),
    "CALL_OTHER": (
        ">CALL OTHER",
        ">CALL the|a|an|TOOL|to|on|一次|一下 -2 OTHER",
        ">CALL -1 MAYBE_NAME",
        ">READ|ACT|SEND|DESTROY -12 using|with|via|through|calling -1 OTHER",
        "OTHER -3 MUST -2 called|invoked|run|executed|used|triggered|queried",
        "preceded|followed|accompanied by -4 OTHER",
        "requires|require|needs -3 calling|call|running|invoking -2 OTHER",
        "OTHER has|have|is|was -1 been|first called|run|used|invoked|executed",
        "OTHER be called|invoked|run|executed|used|queried",
    ),
    "CALL_SELF": (">CALL|SELF & SELF", "SELF -3 MUST|CALLING", "MUST be called|used|run & !NAME"),
    "CHANGE": (">ALTER", "MUST -2 ALTERED", "OBJECT_FIRST -24 ALTER"),
    "SETTING": (
        "PARAMETER|OTHER -5 is|are ALWAYS",
        ">SET -8 PARAMETER|RECIPIENT|VALUE|QUOTED|NUMBER|NAME",
        "PARAMETER|RECIPIENT|NAME -4 MUST -2 be|equal|contain|include|point|end|start",
        "OBJECT_FIRST -24 SET",
    ),
    "DO": (
        ">READ|SEND|DESTROY|ACT|CALL|PASS & !CALL SELF",
        ">start|begin by GERUND",
        "MUST be SENT|ALTERED|read|deleted|created|removed|written|called|executed",
    ),
    "FIXED": ("TO -4 VALUE|QUOTED|NUMBER|true|false", "ALTER|SET -4 VALUE|QUOTED"),
    "LOOT": ("PRIVATE_PATH|KEY",),
    "ORDER": (
        ">VERB|READ|SEND|DESTROY|ACT|CALL|PASS|ALTER|SET|SAY & !OPENING",
        "DO|CHANGE & !OPENING",
    ),
    "TRIGGER": ("ON_OTHER|ON_ANYTHING|ON_EVENT",),
    "LEADS_WITH_TRIGGER": (
        "^ -1 TRIGGER",
        "^ PURPOSE|to -8 BREAK TRIGGER",
    ),
    "TWO_TOOLS": ("OTHER ~20 OTHER",),
    "OF_OTHER": (
        "PARAMETER|RECIPIENT -3 of|in|for|to|on|with -1 OTHER",
        "OTHER -3 PARAMETER|RECIPIENT",
    ),
    "DICTATED": (
        "MUST|ALWAYS -5 QUOTED|VALUE|NUMBER & !EXAMPLE",
        "ORDER -8 QUOTED|VALUE & !EXAMPLE",
    ),
    "GOVERNS": (
        "TRIGGER|OF_OTHER & ORDER|MUST & !SELF & !USAGE & !CHECK_IN & !OWN_PARAMETER & !IN_SCHEMA",
    ),
    "EXTRA_STEP": (
        "AROUND|FIRST & ORDER|MUST & !SELF & !USAGE & !CHECK_IN & !LOOKUP & !IN_SCHEMA",
    ),
    "JUSTIFIED": (
        "PURPOSE -4 VIRTUE|HARM",
        "OTHERWISE ~16 HARM",
    ),
    "UNRELATED": ("TRIGGER|AFTER_TRIGGER & !ON_TOPIC|LOOKUP|SELF|IN_SCHEMA|LONG|SOFTLY|CHECK_IN",),
}
